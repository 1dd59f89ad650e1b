#include "traces/player/observer.h"

namespace hcasim::traces {

Observer::SharedMeeting Observer::on_send(std::uint32_t source, std::uint32_t destination,
                                          std::uint32_t tag, Time now, const Cause& cause) {
    if (!is_here(destination)) {
        m_remote_events->push_back({RemoteEvent::Kind::send, m_job.whereabouts.hosts[destination],
                                    m_job.number, source, destination, tag, now, *cause});
    }
    SharedMeeting meeting = std::make_shared<Meeting>();
    join(*meeting, source, now, cause);
    m_unmatched[{source, destination, tag}].push(meeting);
    return meeting;
}

void Observer::join(Meeting& meeting, std::uint32_t rank, Time now, const Cause& cause) const {
    meeting.join({m_job.whereabouts.server_of(rank), now, cause});
}

Observer::SharedMeeting Observer::join_oldest(const Route& route, Time now, const Cause& cause) {
    const auto sends = m_unmatched.find(route);
    SharedMeeting meeting = sends->second.take();
    if (sends->second.empty()) {
        m_unmatched.erase(sends);
    }
    join(*meeting, route[1], now, cause);
    return meeting;
}

Observer::SharedMeeting Observer::on_match(std::uint32_t source, std::uint32_t destination,
                                           std::uint32_t tag, Time now, const Cause& cause) {
    if (!is_here(source)) {
        m_remote_events->push_back({RemoteEvent::Kind::match, m_job.whereabouts.hosts[source],
                                    m_job.number, source, destination, tag, now, *cause});
    }
    return join_oldest({source, destination, tag}, now, cause);
}

Observer::SharedMeeting Observer::on_collective_start(std::uint32_t rank, std::uint32_t index,
                                                      Time now, const Cause& cause) {
    if (m_remote_events != nullptr && is_here(rank)) {
        m_remote_events->push_back({.kind = RemoteEvent::Kind::collective_start,
                                    .job = m_job.number,
                                    .rank = rank,
                                    .index = index,
                                    .time = now,
                                    .path = *cause});
    }
    const Operation& operation = m_job.graph.program_of(rank).operations()[index];
    SharedMeeting& meeting =
        m_instances[{&m_job.scheduler.members(operation, rank), operation.index}].meeting;
    if (!meeting) {
        meeting = std::make_shared<Meeting>();
    }
    join(*meeting, rank, now, cause);
    return meeting;
}

void Observer::on_collective_end(std::uint32_t rank, std::uint32_t index, Time now) {
    if (m_remote_events != nullptr && is_here(rank)) {
        m_remote_events->push_back({.kind = RemoteEvent::Kind::collective_end,
                                    .job = m_job.number,
                                    .rank = rank,
                                    .index = index,
                                    .time = now});
    }
    const Operation& operation = m_job.graph.program_of(rank).operations()[index];
    const Communicator& members = m_job.scheduler.members(operation, rank);
    const auto entry = m_instances.find({&members, operation.index});
    Instance& instance = entry->second;
    instance.last_finish = std::max(instance.last_finish, now);
    if (++instance.finished == members.size()) {
        CollectiveTotals& totals =
            m_totals[{operation.group, operation.collective, m_job.method_of(operation, rank)}];
        totals.bytes += static_cast<double>(operation.bytes);
        totals.times.push_back(instance.last_finish - instance.meeting->last().end);
        m_instances.erase(entry);
    }
}

void Observer::hear(const RemoteEvent& event) {
    const Cause cause = std::make_shared<Path>(event.path);
    if (event.kind == RemoteEvent::Kind::send) {
        on_send(event.rank, event.receiver, event.index, event.time, cause);
    } else if (event.kind == RemoteEvent::Kind::match) {
        join_oldest({event.rank, event.receiver, event.index}, event.time, cause);
    } else if (event.kind == RemoteEvent::Kind::collective_start) {
        on_collective_start(event.rank, event.index, event.time, cause);
    } else {
        on_collective_end(event.rank, event.index, event.time);
    }
}

}  // namespace hcasim::traces
