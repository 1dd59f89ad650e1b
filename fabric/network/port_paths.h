#pragma once

#include <optional>
#include <unordered_map>

#include "fabric/routing/graph.h"
#include "models/link/paths.h"

namespace hcasim::fabric {

/// Pairs the ports of two adapters, over the cables that are known to work.
class PortPaths final : public link::Paths {
public:
    PortPaths(const Topology& topology, std::vector<bool> up);

    /// Takes in the failures among these cables, but not the repairs.
    void learn_failures(const std::vector<bool>& up);
    void learn(std::vector<bool> up);

    std::span<const link::Path> between(wire::Address adapter, wire::Address peer) override;
    wire::Address adapter_of(wire::Address port) const override {
        return m_topology.adapter_of(port);
    }

private:
    std::vector<link::Path> pair_ports(std::uint32_t adapter, std::uint32_t peer);
    std::uint32_t switches_between(std::uint32_t source, std::uint32_t destination);

    const Topology& m_topology;
    std::vector<bool> m_up;
    std::optional<Graph> m_graph;
    // Both are filled as they are asked for.
    std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> m_distances_by_leaf;
    std::unordered_map<std::uint64_t, std::vector<link::Path>> m_paths;
};

}  // namespace hcasim::fabric
