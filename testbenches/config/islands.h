#pragma once

#include <optional>
#include <string>

#include "fabric/network/gateway.h"

namespace hcasim::bench {

/// A cluster whose first hosts are on InfiniBand and whose others are on RoCE v2.
struct IslandOptions {
    bool is_mixed = false;
    std::optional<std::uint32_t> infiniband_hosts;
    /// Empty leaves the choice to the workload.
    std::string roce_topology;
    std::uint32_t gateways = 1;
    /// So many of the first RoCE adapters are second ports of the first InfiniBand hosts.
    std::uint32_t dual_hosts = 0;
    fabric::GatewayParameters gateway;

    void declare(ParameterTable& table);
    /// How many of them are on InfiniBand. Throws InputError.
    std::uint32_t split(std::uint32_t hosts) const;
};

}  // namespace hcasim::bench
