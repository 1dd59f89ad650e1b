#pragma once

#include <string>
#include <vector>

#include "models/base/units.h"

namespace hcasim::traces {

/// The sizes of flows, as a cumulative distribution that is linear between its points.
class SizeDistribution {
public:
    explicit SizeDistribution(Bytes only) : m_points{{static_cast<double>(only.count()), 1}} {}

    /// Reads lines of a size and a cumulative share, which ends at 100 or at 1. Throws InputError.
    static SizeDistribution read(const std::string& path);

    bool varies() const { return m_points.size() > 1; }
    double mean() const;
    /// The size that this share of the flows do not exceed.
    std::uint64_t at(double share) const;

private:
    struct Point {
        double bytes;
        double share;
    };

    std::vector<Point> m_points;
};

}  // namespace hcasim::traces
