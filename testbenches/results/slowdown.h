#pragma once

#include "testbenches/results/result.h"

namespace hcasim::bench {

/// A flow's ideal time is its path's round trip, its packets' time at the slowest link, and the
/// least time beyond those that any of the flows took, which is the adapters' own.
std::vector<SlowdownRow> slowdown_by_size(const std::vector<FlowResult>& flows,
                                          const fabric::Plan& plan);

}  // namespace hcasim::bench
