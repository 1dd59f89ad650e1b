#include "models/base/profiler/critical_path.h"

#include <algorithm>

namespace hcasim {

void CriticalPath::restart(Time start) {
    m_dropped += m_nodes.size();
    m_nodes.assign(1, {0, start});
}

std::size_t CriticalPath::index_of(Cause cause) const {
    return std::max(static_cast<std::uint64_t>(cause), m_dropped) - m_dropped;
}

Cause CriticalPath::extend(Cause from, Probe probe, Time until) {
    const std::size_t parent = index_of(from);
    if (until <= m_nodes[parent].end) {
        return from;
    }
    m_nodes.push_back({parent, until, probe});
    return Cause{m_dropped + m_nodes.size() - 1};
}

std::vector<Leg> CriticalPath::legs_to(Cause end) const {
    std::vector<Leg> legs;
    for (std::size_t index = index_of(end); index != 0; index = m_nodes[index].parent) {
        const Node& node = m_nodes[index];
        legs.push_back({node.probe, node.end - m_nodes[node.parent].end});
    }
    std::reverse(legs.begin(), legs.end());
    return legs;
}

void CriticalPath::on_schedule(Time when, std::uint32_t event) {
    m_scheduled.emplace(std::pair{when, event}, extend(m_next, Probe::unclaimed, when));
    m_next = m_running;
}

void CriticalPath::on_run(Time when, std::uint32_t event) {
    Cause cause{};
    const auto found = m_scheduled.lower_bound({when, event});
    if (found != m_scheduled.end() && found->first == std::pair{when, event}) {
        cause = found->second;
        m_scheduled.erase(found);
    }
    // An entry from before the last restart has lost its chain.
    m_running = extend(cause, Probe::unclaimed, when);
    m_next = m_running;
}

}  // namespace hcasim
