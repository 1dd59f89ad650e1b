#include "traces/player/fast_forward.h"

#include "traces/player/nccl/shared_kernel.h"

namespace hcasim::traces {

template <class Measure>
const Traffic& FastForward::traffic_of(const Phases::Shape& shape, Measure measure) {
    const auto [traffic, is_new] = m_traffic.try_emplace(shape);
    if (is_new) {
        traffic->second = measure();
    }
    return traffic->second;
}

void FastForward::start_collective(const Call& call, const CollectiveSchedule& schedule,
                                   const Meter& meter) {
    const Communicator& members = schedule.members();
    const Operation& operation = call.operation;
    Entry& entry = m_collectives[{&members, operation.index}];
    if (!entry.collective) {
        const Traffic& whole = traffic_of(call.shape, [&] { return meter.of(schedule); });
        entry = {std::make_shared<SharedSchedule>(schedule, meter, whole, stretches),
                 whole.near_bytes > 0 ? Reach::own : Reach::none};
        m_phases.admit(entry.collective, call.shape, operation.line);
    }
    occupy(call.whereabouts, call.rank, entry.reach, +1);
    join(call, entry, members);
}

void FastForward::start_collective(const Call& call, const nccl::Plan& plan,
                                   const nccl::Runtime& runtime) {
    const Communicator& members = plan.layout().members;
    const Operation& operation = call.operation;
    const Phases::Shape& shape = call.shape;
    Entry& entry = m_collectives[{&members, operation.index}];
    if (!entry.collective) {
        const Traffic& whole =
            traffic_of(shape, [&] { return runtime.rules.traffic_of(runtime.planner, plan); });
        const Reach reach = whole.near_bytes > 0 ? Reach::own : Reach::none;
        entry = {std::make_shared<nccl::SharedKernel>(plan, whole, stretches),
                 whole.relayed_messages > 0 ? Reach::server : reach,
                 m_solos.suits(runtime, plan, shape, whole)};
        if (!entry.is_solo) {
            m_phases.admit(entry.collective, shape, operation.line);
        }
    }
    occupy(call.whereabouts, call.rank, entry.reach, +1);
    if (entry.is_solo && entry.collective->started() + 1 == members.size()) {
        m_solos.begin(entry.collective, shape, runtime, plan);
    }
    join(call, entry, members);
}

void FastForward::join(const Call& call, const Entry& entry, const Communicator& members) {
    const std::uint32_t place = members.place_of(call.rank);
    // First, so that a late member is not taken for one that has done its part.
    if (!entry.is_solo) {
        m_phases.on_start(*entry.collective, place);
    }
    entry.collective->on_start(place, call.participant, call.index, m_clock.now());
}

void FastForward::finish_collective(const Call& call, const Communicator& members) {
    const auto found = m_collectives.find({&members, call.operation.index});
    if (found == m_collectives.end()) {
        // It had nothing to send.
        return;
    }
    const Entry& entry = found->second;
    SharedCollective& collective = *entry.collective;
    occupy(call.whereabouts, call.rank, entry.reach, -1);
    collective.on_finish(members.place_of(call.rank), m_clock.now());
    if (!entry.is_solo) {
        m_phases.on_finish(collective);
    }
    if (collective.have_all_finished()) {
        if (entry.is_solo) {
            m_solos.end(collective);
        }
        ledger.traffic.add(collective.unsent());
        m_collectives.erase(found);
    }
}

std::optional<std::uint32_t> FastForward::absentee(const Operation& operation,
                                                   const Communicator& members) const {
    const auto found = m_collectives.find({&members, operation.index});
    if (found == m_collectives.end() || !found->second.is_solo) {
        return std::nullopt;
    }
    const std::span all = found->second.collective->members();
    const auto absent = std::ranges::find(all, nullptr, &SharedCollective::Member::rank);
    return absent == all.end() ? std::nullopt : std::optional(members.ranks[absent - all.begin()]);
}

void FastForward::note_message(const Whereabouts& whereabouts, std::uint32_t rank,
                               std::uint32_t peer, int change) {
    stretches.disturb();
    m_phases.note_message(change);
    const std::uint32_t rails = whereabouts.per_server;
    if (whereabouts.hosts[rank] % rails != whereabouts.hosts[peer] % rails) {
        occupy(whereabouts, rank, Reach::server, change);
    }
}

void FastForward::occupy(const Whereabouts& whereabouts, std::uint32_t rank, Reach reach,
                         int change) {
    if (reach == Reach::own) {
        m_solos.occupy(whereabouts.hosts[rank], change);
    }
    for (std::uint32_t gpu = 0; reach == Reach::server && gpu < whereabouts.per_server; ++gpu) {
        m_solos.occupy(whereabouts.server_of(rank) * whereabouts.per_server + gpu, change);
    }
}

}  // namespace hcasim::traces
