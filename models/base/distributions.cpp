#include "models/base/distributions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hcasim {

double log_normal(Random& random, double deviation) {
    const double variance = std::log1p(deviation * deviation);
    const double radius = std::sqrt(-2 * std::log1p(-random.uniform()));
    const double normal = radius * std::cos(2 * std::numbers::pi * random.uniform());
    return std::exp(std::sqrt(variance) * normal - variance / 2);
}

/// By rejection, under a curve that is 1 up to x = 1 and x^-exponent beyond. It needs no table.
std::uint64_t zipf(Random& random, std::uint64_t count, double exponent) {
    const double power = 1 - exponent;
    const double log_count = std::log(static_cast<double>(count));
    const double tail = power == 0 ? log_count : std::expm1(power * log_count) / power;
    while (true) {
        const double area = random.uniform() * (1 + tail) - 1;
        if (area < 0) {
            return 0;
        }
        const double place = std::exp(power == 0 ? area : std::log1p(power * area) / power);
        const double rank = std::floor(place);
        if (random.chance(std::pow(place / (rank + 1), exponent))) {
            return std::min(static_cast<std::uint64_t>(rank), count - 1);
        }
    }
}

}  // namespace hcasim
