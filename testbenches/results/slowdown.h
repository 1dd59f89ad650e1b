#pragma once

#include "testbenches/results/result.h"

namespace hcasim::bench {

/// The flows' times over their ideal times, in rows by size. A flow's ideal time is its path's
/// round trip, plus its packets' time at the slowest link, plus the adapters' own time, which is
/// taken as the least that any flow needed beyond those two.
std::vector<SlowdownRow> slowdown_by_size(const std::vector<FlowResult>& flows,
                                          const fabric::Plan& plan);

}  // namespace hcasim::bench
