#include "fabric/management/discovery.h"

namespace hcasim::fabric {

Discovery::Discovery(const Topology& topology, Requests& requests)
    : m_topology(topology), m_requests(requests) {
    for (std::uint32_t host = 0; host < topology.host_count(); ++host) {
        m_node_by_guid[topology.hosts[host].guid] = CableEnd::host(host);
    }
    for (std::uint32_t node = 0; node < topology.switch_count(); ++node) {
        m_node_by_guid[topology.switches[node].guid] = CableEnd::at(node, 0);
    }
    for (std::uint32_t index = 0; index < topology.cables.size(); ++index) {
        m_cable_by_end[topology.cables[index].first] = index;
        m_cable_by_end[topology.cables[index].second] = index;
    }
}

void Discovery::start() {
    m_nodes.clear();
    m_seen.clear();
    m_cables.assign(m_topology.cables.size(), false);
    probe({}, std::nullopt);
}

/// Asks who is at the end of a path, whose last cable this is.
void Discovery::probe(const std::vector<std::uint8_t>& path, std::optional<std::uint32_t> cable) {
    const Smp request = Smp::directed(Smp::Method::get, Smp::Attribute::node_info, 0, path);
    m_requests.add(request, [this, path, cable](const Smp& info) {
        if (cable) {
            m_cables[*cable] = true;
        }
        const CableEnd node = m_node_by_guid.at(info.get(node_info::kPortGuid));
        if (m_seen.insert(node).second) {
            explore(m_nodes.emplace_back(FoundNode{node, path}), info.get32(node_info::kNumPorts));
        }
    });
}

void Discovery::explore(FoundNode& found, std::uint32_t ports) {
    if (found.node.is_switch()) {
        // Before its ports are read, so that any later change raises a new trap.
        m_requests.add(Smp::directed(Smp::Method::set, Smp::Attribute::switch_info, 0, found.path)
                           .set(switch_info::kPortStateChange, 1));
    }
    for (std::uint32_t port = found.node.is_switch() ? 0 : 1; port <= ports; ++port) {
        m_requests.add(Smp::directed(Smp::Method::get, Smp::Attribute::port_info, port, found.path),
                       std::bind_front(&Discovery::on_port_info, this, std::ref(found),
                                       static_cast<std::uint8_t>(port)));
    }
}

void Discovery::on_port_info(FoundNode& found, std::uint8_t port, const Smp& info) {
    found.has_lid = info.get(port_info::kLid) != 0;
    const auto state = static_cast<link::PortState>(info.get(port_info::kPortState));
    if (port == 0 || state == link::PortState::down) {
        return;
    }
    if (state != link::PortState::active) {
        found.inactive_ports.push_back(port);
    }
    const std::uint32_t cable = m_cable_by_end.at({found.node.kind, found.node.node, port - 1U});
    if (!m_cables[cable] && found.path.size() < kMostDirectedHops) {
        std::vector<std::uint8_t> path = found.path;
        path.push_back(port);
        probe(path, cable);
    }
}

}  // namespace hcasim::fabric
