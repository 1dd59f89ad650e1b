#pragma once

#include <string_view>
#include <vector>

#include "testbenches/results/result.h"

namespace hcasim::bench {

struct LatencyFigure {
    /// The JSON's key.
    std::string_view name;
    Time time;
};

/// The percentiles of the messages' latency, without those that --fast cannot vouch for.
std::vector<LatencyFigure> latency_figures(const Result& result);
/// Whether --fast has left any out.
bool lacks_latency_figures(const Result& result);

}  // namespace hcasim::bench
