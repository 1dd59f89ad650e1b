#include "traces/player/observer.h"

namespace hcasim::traces {

Observer::SharedMeeting Observer::on_send(std::uint32_t source, std::uint32_t destination,
                                          std::uint32_t tag, Time now, const Cause& cause) {
    if (!is_here(destination)) {
        m_notices->push_back({Notice::Kind::send, m_job.whereabouts.hosts[destination],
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
        m_notices->push_back({Notice::Kind::match, m_job.whereabouts.hosts[source], m_job.number,
                              source, destination, tag, now, *cause});
    }
    return join_oldest({source, destination, tag}, now, cause);
}

Observer::SharedMeeting Observer::on_collective_start(std::uint32_t rank, std::uint32_t index,
                                                      Time now, const Cause& cause) {
    if (m_notices != nullptr && is_here(rank)) {
        m_notices->push_back({.kind = Notice::Kind::collective_start,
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
    if (m_notices != nullptr && is_here(rank)) {
        m_notices->push_back({.kind = Notice::Kind::collective_end,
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
        const Algorithm algorithm = m_job.scheduler.schedule(operation, rank).algorithm();
        CollectiveTotals& totals = m_totals[{operation.group, operation.collective, algorithm}];
        ++totals.count;
        totals.bytes += static_cast<double>(operation.bytes);
        totals.time += instance.last_finish - instance.meeting->last().end;
        m_instances.erase(entry);
    }
}

void Observer::hear(const Notice& notice) {
    const Cause cause = std::make_shared<Path>(notice.path);
    if (notice.kind == Notice::Kind::send) {
        on_send(notice.rank, notice.receiver, notice.index, notice.time, cause);
    } else if (notice.kind == Notice::Kind::match) {
        join_oldest({notice.rank, notice.receiver, notice.index}, notice.time, cause);
    } else if (notice.kind == Notice::Kind::collective_start) {
        on_collective_start(notice.rank, notice.index, notice.time, cause);
    } else {
        on_collective_end(notice.rank, notice.index, notice.time);
    }
}

}  // namespace hcasim::traces
