#include "testbenches/config/islands.h"

#include <fmt/format.h>

#include "fabric/topology/load.h"
#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim::bench {

void IslandOptions::declare(ParameterTable& table) {
    table.add("islands.ib_hosts", infiniband_hosts, {1, fabric::kMaxHosts},
              "With --net ib+roce: the hosts on InfiniBand, which come first. auto is half");
    table.add_text("islands.roce_topology", roce_topology, "auto", "what fabric.topology takes",
                   "The RoCE island's. fabric.topology is then InfiniBand's");
    table.add("islands.gateways", gateways, {0, 1024},
              "Each is one more host of both islands, after their own");
    table.add("islands.dual_hosts", dual_hosts, {0, fabric::kMaxHosts},
              "So many InfiniBand hosts also hold the first RoCE adapters, behind one PCIe switch");
    gateway.declare(table);
}

std::uint32_t IslandOptions::split(std::uint32_t hosts) const {
    const std::uint32_t first = infiniband_hosts.value_or((hosts + 1) / 2);
    if (first >= hosts) {
        throw InputError(fmt::format(
            "islands.ib_hosts: {} of the workload's {} hosts leave none for RoCE", first, hosts));
    }
    if (dual_hosts > std::min(first, hosts - first)) {
        throw InputError(
            fmt::format("islands.dual_hosts: there are {} adapters on InfiniBand and {} on RoCE",
                        first, hosts - first));
    }
    return first;
}

}  // namespace hcasim::bench
