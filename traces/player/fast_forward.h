#pragma once

#include "traces/player/phases.h"

namespace hcasim::traces {

/// The state of --fast, shared by all the jobs of a run. Ranks tell it what they start and finish.
class FastForward : Pinned {
public:
    FastForward(Clock& clock, Ledger own_ledger)
        : ledger(std::move(own_ledger)),
          stretches(clock, ledger),
          m_clock(clock),
          m_phases(clock, ledger) {}

    /// Takes over a rank's collective: launches it, now or later, or ends it without sending.
    void start_collective(Participant& participant, std::uint32_t rank, std::uint32_t index,
                          const Operation& operation, const CollectiveSchedule& schedule,
                          const Meter& meter);
    void finish_collective(std::uint32_t rank, const Operation& operation,
                           const Communicator& members);
    /// `change` is +1 for a send or flow that starts, and -1 for one that ends.
    void note_message(int change);

    Ledger ledger;
    Stretches stretches;

private:
    Clock& m_clock;
    Phases m_phases;
    std::map<Phases::Shape, Traffic> m_traffic;
    std::map<std::pair<const Communicator*, std::uint32_t>, std::shared_ptr<SharedCollective>>
        m_collectives;
};

}  // namespace hcasim::traces
