#include "traces/player/observer.h"

namespace hcasim::traces {

Observer::Meeting Observer::on_send(std::uint32_t source, std::uint32_t destination,
                                    std::uint32_t tag, const Path& path) {
    return m_unmatched[{source, destination, tag}].push() = std::make_shared<Path>(path);
}

Observer::Meeting Observer::on_match(std::uint32_t source, std::uint32_t destination,
                                     std::uint32_t tag, const Path& path) {
    const auto sends = m_unmatched.find({source, destination, tag});
    Meeting meeting = sends->second.take();
    if (sends->second.empty()) {
        m_unmatched.erase(sends);
    }
    meeting->join(path);
    return meeting;
}

Observer::Meeting Observer::on_collective_start(const Operation& operation,
                                                const Communicator& members, const Path& path) {
    Meeting& meeting = m_instances[{&members, operation.index}].meeting;
    if (!meeting) {
        meeting = std::make_shared<Path>(path);
    }
    meeting->join(path);
    return meeting;
}

void Observer::on_collective_end(const Operation& operation, const CollectiveSchedule& schedule,
                                 Time now) {
    const auto instance = m_instances.find({&schedule.members(), operation.index});
    if (++instance->second.finished == schedule.members().size()) {
        CollectiveTotals& totals =
            m_totals[{operation.group, operation.collective, schedule.algorithm()}];
        ++totals.count;
        totals.bytes += static_cast<double>(operation.bytes);
        totals.time_ns += (now - instance->second.meeting->end).in_ns();
        m_instances.erase(instance);
    }
}

}  // namespace hcasim::traces
