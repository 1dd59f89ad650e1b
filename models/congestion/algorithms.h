#pragma once

#include <algorithm>
#include <cmath>

#include "models/congestion/reaction.h"

namespace hcasim::congestion {

std::unique_ptr<Reaction> make_ibcc(const IbccParameters& parameters, Rate line_rate);
std::unique_ptr<Reaction> make_dcqcn(const DcqcnParameters& parameters, Rate line_rate);
std::unique_ptr<Reaction> make_timely(const TimelyParameters& parameters, Rate line_rate,
                                      Time base_round_trip);
std::unique_ptr<Reaction> make_hpcc(const HpccParameters& parameters, Rate line_rate,
                                    Time base_round_trip);

inline double bits_of(Rate rate) {
    return static_cast<double>(rate.bits_per_second());
}

/// A rate as a sender's limit, of at least 1 Mb/s. Empty from the line rate up, which needs none.
inline std::optional<Rate> limit_of(double bits_per_second, Rate line_rate) {
    const Rate rate = std::max(Rate(std::llround(bits_per_second)), Rate::mbps(1));
    return rate < line_rate ? std::optional{rate} : std::nullopt;
}

}  // namespace hcasim::congestion
