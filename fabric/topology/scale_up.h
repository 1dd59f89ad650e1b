#pragma once

#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// A cable between a host and an NVSwitch.
struct ScaleUpLink {
    std::uint32_t host = 0;
    std::uint32_t nvswitch = 0;
    Rate rate;
    Time latency;
};

/// Sets `topology.scale_up` to the servers that these links form. Throws InputError unless the
/// servers are equal ranges of consecutive hosts.
void plan_scale_up(Topology& topology, const std::vector<ScaleUpLink>& links);

}  // namespace hcasim::fabric
