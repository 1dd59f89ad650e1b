#pragma once

#include "models/base/units.h"
#include "traces/graph/graph.h"
#include "traces/options/size_distribution.h"

namespace hcasim::traces {

/// Each host sends one flow and receives one, and none to itself.
Graph permutation(std::uint32_t hosts, Bytes size, std::uint64_t seed);

/// Every other host sends to host 0.
Graph incast(std::uint32_t hosts, Bytes size);

/// Each host starts `flows` flows to random others, at exponential intervals of `mean_gap`.
Graph poisson(std::uint32_t hosts, const SizeDistribution& sizes, std::uint32_t flows,
              Time mean_gap, std::uint64_t seed);

/// The same collective over all ranks, several times in a row.
Graph repeated_collective(Collective collective, std::uint32_t ranks, Bytes size,
                          std::uint32_t iterations);

}  // namespace hcasim::traces
