#pragma once

#include "testbenches/results/result.h"

namespace hcasim::bench {

/// perftest's latency figures, from samples that are sorted and not empty. Each sample is
/// multiplied by `share`, which is 0.5 to halve a round trip.
inline ResultRow latency_figures(std::uint64_t bytes, const std::vector<Time>& sorted,
                                 double share) {
    const auto microseconds = [&](std::size_t rank) {
        return sorted[rank].in_us() * share;
    };
    const std::size_t count = sorted.size();
    double sum = 0;
    for (std::size_t rank = 0; rank < count; ++rank) {
        sum += microseconds(rank);
    }
    return {bytes,
            count,
            {{"latency_us", (microseconds((count - 1) / 2) + microseconds(count / 2)) / 2},
             {"min_us", microseconds(0)},
             {"max_us", microseconds(count - 1)},
             {"mean_us", sum / static_cast<double>(count)},
             {"p99_us", microseconds(divide_up(count * 99, 100) - 1)}}};
}

}  // namespace hcasim::bench
