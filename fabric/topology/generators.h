#pragma once

#include <span>

#include "fabric/topology/topology.h"

namespace hcasim::fabric {

// Each generator throws InputError if the topology would be too large.

/// The shape of a tree of one, two or three tiers. Each leaf reaches every spine of its pod, and
/// the spines with the same index in their pods share a plane of cores.
struct TreeShape {
    std::uint32_t hosts_per_leaf = 1;
    std::uint32_t leaves_per_pod = 1;
    std::uint32_t spines_per_pod = 0;
    std::uint32_t pods = 1;
    std::uint32_t cores_per_plane = 0;
    /// Parallel cables from a leaf to a spine, and from a spine to a core.
    std::uint32_t spine_bundle = 1;
    std::uint32_t core_bundle = 1;
};

/// Generates a tree. Its switches are ordered leaves, spines, cores, and Cable::first is the lower
/// end of each cable.
Topology make_tree(const TreeShape& shape);

/// Generates a rail-optimised fabric: in each group of servers, the adapters with the same index
/// share a leaf. Every leaf has `bundle` cables to every spine.
Topology make_rails(std::uint32_t servers, std::uint32_t rails, std::uint32_t servers_per_leaf,
                    std::uint32_t spines, std::uint32_t bundle);

/// Generates a torus. A ring of two switches has a single cable, so sides of 2 make a hypercube.
Topology make_torus(std::span<const std::uint32_t> sides, std::uint32_t hosts_per_switch);

/// Generates a dragonfly: a full mesh within each group, and `cables_per_pair` between two groups.
Topology make_dragonfly(std::uint32_t groups, std::uint32_t switches_per_group,
                        std::uint32_t hosts_per_switch, std::uint32_t cables_per_pair);

}  // namespace hcasim::fabric
