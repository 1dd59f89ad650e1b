#pragma once

#include <set>
#include <unordered_map>

#include "fabric/management/requests.h"

namespace hcasim::fabric {

/// A node that answered the subnet manager during discovery.
struct FoundNode {
    CableEnd node;
    /// The directed route from the subnet manager to the node.
    std::vector<std::uint8_t> path;
    bool has_lid = false;
    /// The ports whose links have trained but are not yet Active, numbered from 1.
    std::vector<std::uint8_t> inactive_ports;
};

/// Explores a subnet breadth first, from the subnet manager's port. It uses the topology only to
/// map the GUIDs and cables that it finds to their indexes.
class Discovery {
public:
    Discovery(const Topology& topology, Requests& requests);

    /// Starts a new discovery, which is over when no request is left.
    void start();

    const std::deque<FoundNode>& nodes() const { return m_nodes; }
    /// Whether each cable of the topology was found to work.
    const std::vector<bool>& cables() const { return m_cables; }

private:
    void probe(const std::vector<std::uint8_t>& path, std::optional<std::uint32_t> cable);
    void explore(FoundNode& found, std::uint32_t ports);
    void on_port_info(FoundNode& found, std::uint8_t port, const Smp& info);

    const Topology& m_topology;
    Requests& m_requests;
    std::unordered_map<std::uint64_t, CableEnd> m_node_by_guid;
    std::map<CableEnd, std::uint32_t> m_cable_by_end;

    std::deque<FoundNode> m_nodes;
    std::set<CableEnd> m_seen;
    std::vector<bool> m_cables;
};

}  // namespace hcasim::fabric
