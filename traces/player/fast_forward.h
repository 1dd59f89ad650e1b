#pragma once

#include "traces/player/nccl/recurrences.h"
#include "traces/player/shared_schedule.h"
#include "traces/player/solos.h"

namespace hcasim::traces {

/// The state of --fast, shared by all the jobs of a run. Ranks tell it what they start and finish.
class FastForward : Pinned {
public:
    FastForward(Clock& clock, Ledger own_ledger)
        : ledger(std::move(own_ledger)),
          stretches(clock, ledger),
          m_clock(clock),
          m_phases(clock, ledger),
          m_solos(clock, m_phases) {}

    /// A rank's call of a collective. `index` is the operation's in its program.
    struct Call {
        Participant& participant;
        std::uint32_t rank;
        std::uint32_t index;
        const Operation& operation;
        const Whereabouts& whereabouts;
        Phases::Shape shape;
    };

    /// Each takes over a rank's collective: launches it, now or later, or ends it without sending.
    void start_collective(const Call& call, const CollectiveSchedule& schedule, const Meter& meter);
    void start_collective(const Call& call, const nccl::Plan& plan, const nccl::Runtime& runtime);
    void finish_collective(const Call& call, const Communicator& members);
    /// A rank for whose start a collective is being held back, if there is one.
    std::optional<std::uint32_t> absentee(const Operation& operation,
                                          const Communicator& members) const;
    /// `change` is +1 for a send or flow that starts, and -1 for one that ends.
    void note_message(const Whereabouts& whereabouts, std::uint32_t rank, std::uint32_t peer,
                      int change);

    const Solos& solos() const { return m_solos; }

    Ledger ledger;
    Stretches stretches;
    /// If it is there, it takes the place of the phases and the solos.
    std::optional<nccl::Recurrences> recurrences;

private:
    /// The GPUs whose scale-up links a member's part may use.
    enum class Reach : std::uint8_t { none, own, server };

    struct Entry {
        std::shared_ptr<SharedCollective> collective;
        Reach reach = Reach::own;
        bool is_solo = false;
    };

    template <class Measure>
    const Traffic& traffic_of(const Phases::Shape& shape, Measure measure);
    void join(const Call& call, const Entry& entry, const Communicator& members);
    void occupy(const Whereabouts& whereabouts, std::uint32_t rank, Reach reach, int change);

    Clock& m_clock;
    Phases m_phases;
    Solos m_solos;
    std::map<Phases::Shape, Traffic> m_traffic;
    std::map<std::pair<const Communicator*, std::uint32_t>, Entry> m_collectives;
};

}  // namespace hcasim::traces
