#pragma once

#include <cstdint>

#include "models/base/random.h"

namespace hcasim {

/// A log-normal number whose mean is 1, with this standard deviation.
double log_normal(Random& random, double deviation);

/// A rank below `count`, of which rank r has a probability in proportion to (r + 1)^-exponent.
std::uint64_t zipf(Random& random, std::uint64_t count, double exponent);

}  // namespace hcasim
