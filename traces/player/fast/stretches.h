// Skips ahead while all that is being sent goes on at a steady pace.
#pragma once

#include <map>
#include <optional>

#include "traces/player/fast/ledger.h"

namespace hcasim::traces {

/// Work whose pace --fast can measure, and whose middle it can leave out. It picks its own unit.
class Course {
public:
    /// Returns how many of `wanted` units it can leave out, and leaves them out if `for_real`.
    virtual double cut(double wanted, bool for_real) = 0;
    /// Whether the work may be standing still, waiting for an operation that has not started.
    virtual bool may_be_waiting() const { return false; }

protected:
    ~Course() = default;
};

/// How far a course has got, in its own units. All of this must be steady before a skip.
struct Progress {
    /// Of several members, the slowest one's. Their mean is `lead` further on.
    double done = 0;
    double lead = 0;
};

/// Skips ahead through a stretch in which every Course keeps a steady pace. A stretch is a time in
/// which no operation or long message starts or ends.
class Stretches : Pinned {
public:
    using Id = std::uint64_t;

    Stretches(Clock& clock, Ledger& ledger);

    /// The calendar's time, which has no skips in it.
    Time now() const { return m_clock.calendar().now(); }

    Id add(Course& course);
    void remove(Id id);
    /// Ends the present stretch, so that every pace is measured afresh.
    void disturb();
    /// Nothing is skipped while a message is on its way that is part of no course. `change` is +1
    /// when one starts, and -1 when it ends.
    void hold(int change);
    /// Reports a course's progress so far. Its pace is measured between these calls.
    void mark(Id id, const Progress& progress);

private:
    struct Mark : Progress {
        Time at;
    };

    struct Track {
        Course* course = nullptr;
        std::uint64_t stretch = 0;
        std::vector<Mark> marks;
        /// The course's pace, in its own units per nanosecond.
        double pace = 0;
        /// The units that past skips should have left out, beyond those that they did.
        double owed = 0;
    };

    struct Reading {
        Time at;
        std::valarray<double> counters;
    };

    void look();
    std::optional<double> measure(Track& track) const;
    bool is_steady();
    Time longest_room() const;
    double longest_skip(double limit_ns);
    void skip(double ns);

    Clock& m_clock;
    Ledger& m_ledger;
    Timer m_look;
    std::map<Id, Track> m_tracks;
    Id m_next_id = 0;
    int m_holds = 0;

    std::uint64_t m_stretch = 1;
    std::size_t m_changes = 0;
    Time m_start;
    std::uint64_t m_events_before = 0;
    Time m_skipped;
    std::vector<Reading> m_readings;
    /// What may be skipped on the strength of the last measurement, and when the next is due.
    double m_allowance_ns = 0;
    Time m_next_allowance;
};

}  // namespace hcasim::traces
