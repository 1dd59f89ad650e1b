#pragma once

#include <algorithm>
#include <cmath>
#include <valarray>

#include "models/base/units.h"

namespace hcasim::traces {

/// Counts messages by their latency, in bins 2% wide. --fast extrapolates these like any counters.
class LatencyCounts {
public:
    static constexpr std::size_t kBins = 1024;

    static Time middle_of(std::size_t bin) {
        return Time::ps(
            std::llround(kLeastPs * std::exp((static_cast<double>(bin) + 0.5) * kWidth)));
    }

    void add(Time latency) {
        const double ratio = std::max(static_cast<double>(latency.in_ps()) / kLeastPs, 1.0);
        ++m_counts[std::min(static_cast<std::size_t>(std::log(ratio) / kWidth), kBins - 1)];
    }

    const std::valarray<double>& counts() const { return m_counts; }

private:
    static constexpr double kLeastPs = 50'000;
    static constexpr double kWidth = 0.02;

    std::valarray<double> m_counts = std::valarray<double>(kBins);
};

}  // namespace hcasim::traces
