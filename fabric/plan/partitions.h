#pragma once

#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// Reads each host's P_Keys from OpenSM's partitions.conf, in which `SELF` means the host
/// `manager`. Throws InputError.
std::vector<std::vector<std::uint16_t>> read_partitions(const std::string& path,
                                                        const Topology& topology,
                                                        std::uint32_t manager);

}  // namespace hcasim::fabric
