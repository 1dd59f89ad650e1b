// Skips ahead while all that is being sent goes on at a steady pace.
#pragma once

#include <map>

#include "traces/player/fast/ledger.h"

namespace hcasim::traces {

/// Work whose pace can be measured, and whose middle can be left out. It chooses its own unit.
class Course {
public:
    /// Gives how much of `wanted` it can leave out, and does so if `for_real`.
    virtual double cut(double wanted, bool for_real) = 0;
    /// It may stand still, because it waits for an operation that has not started.
    virtual bool may_be_waiting() const { return false; }

protected:
    ~Course() = default;
};

/// A stretch is a time in which no operation or long message starts or ends.
class Stretches : Pinned {
public:
    using Id = std::uint64_t;

    Stretches(Clock& clock, Ledger& ledger);

    Id add(Course& course);
    void remove(Id id);
    /// Ends the stretch.
    void disturb();
    /// The course has done this much so far. Its pace is measured between these calls. If it has
    /// several members, that is its slowest, and their mean is `lead` further on.
    void mark(Id id, double done, double lead = 0);

private:
    struct Mark {
        Time at;
        double done = 0;
        double lead = 0;
    };

    struct Track {
        Course* course = nullptr;
        std::uint64_t stretch = 0;
        std::vector<Mark> marks;
        /// Units for each ns.
        double pace = 0;
        /// What skips should have left out beyond what they did.
        double owed = 0;
    };

    struct Reading {
        Time at;
        std::valarray<double> counters;
    };

    void look();
    bool measure(Track& track) const;
    double longest_skip(double limit_ns);
    void skip(double ns);
    Time now() const { return m_clock.calendar().now(); }

    Clock& m_clock;
    Ledger& m_ledger;
    Timer m_look;
    std::map<Id, Track> m_tracks;
    Id m_next_id = 0;

    std::uint64_t m_stretch = 1;
    Time m_start;
    Time m_skipped;
    std::vector<Reading> m_readings;
    /// What may be skipped on the strength of the last measurement, and when the next is due.
    double m_allowance_ns = 0;
    Time m_next_allowance;
};

}  // namespace hcasim::traces
