#include "traces/player/fast_forward.h"

#include "traces/player/nccl/shared_kernel.h"

namespace hcasim::traces {

/// `measure` gives the traffic of a shape that is new, and `make` the collective for that traffic.
template <class Measure, class Make>
void FastForward::join(const Call& call, const Communicator& members, std::uint32_t root,
                       Measure measure, Make make) {
    const Operation& operation = call.operation;
    std::shared_ptr<SharedCollective>& collective = m_collectives[{&members, operation.index}];
    if (!collective) {
        const Phases::Shape shape{&members, operation.collective, root, operation.bytes};
        const auto [traffic, is_new] = m_traffic.try_emplace(shape);
        if (is_new) {
            traffic->second = measure();
        }
        collective = make(traffic->second);
        m_phases.admit(collective, shape, operation.line);
    }
    const std::uint32_t place = members.place_of(call.rank);
    // First, so that a late member is not taken for one that has done its part.
    m_phases.on_start(*collective, place);
    collective->on_start(place, call.participant, call.index, m_clock.now());
}

void FastForward::start_collective(const Call& call, const CollectiveSchedule& schedule,
                                   const Meter& meter) {
    const auto make = [&](const Traffic& whole) {
        return std::make_shared<SharedSchedule>(schedule, meter, whole, stretches);
    };
    const auto measure = [&] {
        return meter.of(schedule);
    };
    join(call, schedule.members(), schedule.root(), measure, make);
}

void FastForward::start_collective(const Call& call, const nccl::Plan& plan,
                                   const nccl::Planner& planner, const nccl::WireRules& rules) {
    const auto make = [&](const Traffic& whole) {
        return std::make_shared<nccl::SharedKernel>(plan, whole, stretches);
    };
    const auto measure = [&] {
        return rules.traffic_of(planner, plan);
    };
    join(call, plan.layout().members, plan.root(), measure, make);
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
