#pragma once

#include "traces/libraries/nccl/search.h"

namespace hcasim::traces::nccl {

/// Picks the algorithm and protocol whose estimated time is least, as NCCL does, and the most
/// channels that the size can use. The estimate only chooses: it has no part in any result.
/// Gives nothing if NCCL_ALGO and NCCL_PROTO leave no choice, unless `heeds_algo` is false.
std::optional<Choice> tune(const System& system, const Shape& shape, const Search& search,
                           Collective collective, std::uint64_t bytes, bool heeds_algo = true);

}  // namespace hcasim::traces::nccl
