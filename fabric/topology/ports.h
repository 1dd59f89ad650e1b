#pragma once

#include "fabric/topology/topology.h"

namespace hcasim::fabric {

constexpr std::uint32_t kMostAdapterPorts = 8;

/// How many ports an adapter has if nobody says: as many as an ns-3 topology cables, or else one.
/// Throws InputError if that is too many.
std::uint32_t usual_ports(const Topology& topology);

/// Gives each adapter up to this many ports. They take the spare cables of the topology's file. If
/// it has none, the whole topology is repeated as a plane for each port.
void use_ports(Topology& topology, std::uint32_t ports);

}  // namespace hcasim::fabric
