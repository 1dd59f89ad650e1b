#pragma once

#include <optional>
#include <string>

#include "fabric/network/gateway.h"

namespace hcasim::bench {

/// A cluster whose first hosts are on InfiniBand and whose others are on RoCE v2.
struct IslandOptions {
    bool is_mixed = false;
    std::optional<std::uint32_t> infiniband_hosts;
    /// The RoCE island's topology. If empty, one is picked to fit the workload.
    std::string roce_topology;
    std::uint32_t gateways = 1;
    /// How many hosts are on both fabrics: the first RoCE adapters are then second ports of the
    /// first InfiniBand hosts.
    std::uint32_t dual_hosts = 0;
    fabric::GatewayParameters gateway;

    void declare(ParameterTable& table);
    /// How many of the cluster's `hosts` are on InfiniBand. Throws InputError.
    std::uint32_t split(std::uint32_t hosts) const;
};

}  // namespace hcasim::bench
