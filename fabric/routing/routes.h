#pragma once

#include <span>

#include "fabric/routing/engines.h"

namespace hcasim::fabric {

using PortIndex = std::uint16_t;
constexpr PortIndex kNoPort = 0xFFFF;

/// One switch's tables.
struct Forwarding {
    /// The linear forwarding table, by host.
    std::vector<PortIndex> ports;
    /// For ECMP and adaptive routing: sets of equally good ports, and which serves each switch.
    /// The first set is empty.
    std::vector<std::vector<PortIndex>> groups;
    std::vector<std::uint16_t> group_of;

    std::span<const PortIndex> group_towards(std::uint32_t leaf) const {
        return leaf < group_of.size() ? groups[group_of[leaf]] : std::span<const PortIndex>{};
    }
};

struct Routes {
    Engine engine = Engine::file;
    /// Packets move between the two halves of the VLs, as Cable::raises says.
    bool layered = false;
    /// By switch.
    std::vector<Forwarding> tables;
};

struct RouteOptions {
    Engine engine = Engine::automatic;
    std::vector<std::uint32_t> roots;
    bool with_groups = false;
    std::uint32_t lanes = 1;
};

/// Throws InputError if its tables would be too large.
void check_table_size(const Topology& topology);

/// Where the engine cannot route the graph, updn does.
Routes make_routes(const Graph& graph, const RouteOptions& options);

/// The half of the VLs that a packet takes onto a cable, from the one that it came by.
constexpr bool is_in_upper_layer(const Cable& out, const Cable* in, bool was_upper) {
    return out.raises || (was_upper && in != nullptr && in->dimension == out.dimension);
}

}  // namespace hcasim::fabric
