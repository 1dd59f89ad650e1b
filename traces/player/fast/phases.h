// Reuses the outcome of a phase that recurs. A phase is a set of collectives that overlap, with
// nothing else being sent.
#pragma once

#include <memory>

#include "traces/libraries/communicator.h"
#include "traces/player/fast/shared_collective.h"
#include "traces/player/network/slots.h"

namespace hcasim::traces {

/// For --fast: records each phase of collectives, and replays its times when the phase recurs.
class Phases : Pinned {
public:
    using Shape = CollectiveShape;

    Phases(Clock& clock, Ledger& ledger);

    /// Call before a collective's first member starts. The collective is either sent, or held back
    /// and ended at the recorded times.
    void admit(const std::shared_ptr<SharedCollective>& collective, const Shape& shape,
               std::uint32_t line);
    void on_start(const SharedCollective& collective, std::uint32_t place);
    void on_finish(const SharedCollective& collective);
    /// `change` is +1 for a send or flow that starts, and -1 for one that ends.
    void note_message(int change);

private:
    /// A collective's times, by member, from the start of its phase.
    struct Outcome {
        Shape shape;
        std::vector<Time> starts;
        std::vector<Time> finishes;
    };

    /// What was measured of a phase that was simulated.
    struct Record {
        /// Times in the phase that differ by no more than this are taken as the same.
        Time tolerance() const { return duration / 100; }

        std::vector<Outcome> outcomes;
        Time duration;
        std::valarray<double> counters;
        /// The changes that the fabric had had at its start.
        std::size_t changes = 0;
    };

    /// What is known of the phases that open with one shape: anywhere, or at one line of the trace.
    struct History {
        std::shared_ptr<const Record> last;
        std::uint32_t agreements = 0;
        std::uint32_t agreements_needed = 1;
    };

    struct Run;

    struct Entry {
        std::shared_ptr<SharedCollective> collective;
        std::shared_ptr<Run> run;
        /// The recorded times to replay, if the collective was held back.
        const Outcome* outcome = nullptr;
    };

    /// One occurrence of a phase, simulated or replayed.
    struct Run {
        /// The history of the phase's line if that was reached before, or else of its shape.
        History* history = nullptr;
        History* of_line = nullptr;
        Time start;
        std::size_t changes = 0;
        std::vector<std::pair<Shape, std::shared_ptr<SharedCollective>>> collectives;
        /// `open` counts the collectives that no member has finished, and `unfinished` those that
        /// not all members have.
        std::uint32_t open = 0;
        std::uint32_t unfinished = 0;
        /// Set if something else was sent during the phase, or it did not go as its record said.
        bool is_spoilt = false;
        /// The record being replayed, if any. Each shape's outcomes are taken in order.
        std::shared_ptr<const Record> record;
        std::vector<const SharedCollective*> takers;
        /// The cluster's counters at the phase's start, and after count() their change.
        std::valarray<double> counters;
        bool has_counted = false;
    };

    void begin(const Shape& shape, std::uint32_t line);
    bool can_replay(const History& history) const;
    void count(Run& run);
    void end(Run& run);
    void abandon(Run& run);
    void at(Time when, std::function<void()> action);
    void on_due(std::uint64_t slot) { m_actions.take(static_cast<std::uint32_t>(slot))(); }
    static bool agree(const Record& first, const Record& second);

    Clock& m_clock;
    Ledger& m_ledger;
    Event m_due;
    Slots<std::function<void()>> m_actions;
    std::map<Shape, History> m_histories;
    std::map<std::pair<Shape, std::uint32_t>, History> m_line_histories;
    std::map<const SharedCollective*, Entry> m_entries;
    std::shared_ptr<Run> m_latest;
    int m_messages = 0;
};

}  // namespace hcasim::traces
