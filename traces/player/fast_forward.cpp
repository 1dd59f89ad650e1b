#include "traces/player/fast_forward.h"

namespace hcasim::traces {

void FastForward::start_collective(Participant& participant, std::uint32_t rank,
                                   std::uint32_t index, const Operation& operation,
                                   const CollectiveSchedule& schedule, const Meter& meter) {
    const Communicator& members = schedule.members();
    std::shared_ptr<SharedCollective>& collective = m_collectives[{&members, operation.index}];
    if (!collective) {
        const Phases::Shape shape{&members, operation.collective, schedule.root(), operation.bytes};
        const auto [traffic, is_new] = m_traffic.try_emplace(shape);
        if (is_new) {
            traffic->second = meter.of(schedule);
        }
        collective =
            std::make_shared<SharedCollective>(schedule, meter, traffic->second, stretches);
        m_phases.admit(collective, shape, operation.line);
    }
    const std::uint32_t place = members.place_of(rank);
    // First, so that a late member is not taken for one that has done its part.
    m_phases.on_start(*collective, place);
    collective->on_start(place, participant, index, m_clock.now());
}

void FastForward::finish_collective(std::uint32_t rank, const Operation& operation,
                                    const Communicator& members) {
    const auto entry = m_collectives.find({&members, operation.index});
    if (entry == m_collectives.end()) {
        // It had nothing to send.
        return;
    }
    SharedCollective& collective = *entry->second;
    collective.on_finish(members.place_of(rank), m_clock.now());
    m_phases.on_finish(collective);
    if (collective.have_all_finished()) {
        ledger.traffic.add(collective.unsent());
        m_collectives.erase(entry);
    }
}

void FastForward::note_message(int change) {
    stretches.disturb();
    m_phases.note_message(change);
}

}  // namespace hcasim::traces
