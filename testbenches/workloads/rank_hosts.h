#pragma once

#include "testbenches/config/config.h"
#include "traces/graph/graph.h"

namespace hcasim::bench {

/// Picks a host for each rank, one job after another. Flows that name a topology's nodes are
/// renumbered to its hosts. Throws InputError.
std::vector<std::uint32_t> hosts_of_ranks(std::vector<traces::Graph>& jobs, const Config& config);

}  // namespace hcasim::bench
