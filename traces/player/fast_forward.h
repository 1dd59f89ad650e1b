#pragma once

#include "traces/player/fast/phases.h"
#include "traces/player/nccl/wire_rules.h"
#include "traces/player/shared_schedule.h"

namespace hcasim::traces {

/// The state of --fast, shared by all the jobs of a run. Ranks tell it what they start and finish.
class FastForward : Pinned {
public:
    FastForward(Clock& clock, Ledger own_ledger)
        : ledger(std::move(own_ledger)),
          stretches(clock, ledger),
          m_clock(clock),
          m_phases(clock, ledger) {}

    /// A rank's call of a collective. `index` is the operation's in its program.
    struct Call {
        Participant& participant;
        std::uint32_t rank;
        std::uint32_t index;
        const Operation& operation;
    };

    /// Each takes over a rank's collective: launches it, now or later, or ends it without sending.
    void start_collective(const Call& call, const CollectiveSchedule& schedule, const Meter& meter);
    void start_collective(const Call& call, const nccl::Plan& plan, const nccl::Planner& planner,
                          const nccl::WireRules& rules);
    void finish_collective(std::uint32_t rank, const Operation& operation,
                           const Communicator& members);
    /// `change` is +1 for a send or flow that starts, and -1 for one that ends.
    void note_message(int change);

    Ledger ledger;
    Stretches stretches;

private:
    template <class Measure, class Make>
    void join(const Call& call, const Communicator& members, std::uint32_t root, Measure measure,
              Make make);

    Clock& m_clock;
    Phases m_phases;
    std::map<Phases::Shape, Traffic> m_traffic;
    std::map<std::pair<const Communicator*, std::uint32_t>, std::shared_ptr<SharedCollective>>
        m_collectives;
};

}  // namespace hcasim::traces
