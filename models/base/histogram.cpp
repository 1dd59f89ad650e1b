#include "models/base/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hcasim {
namespace {

// Each power of two is cut into 2^8 bins.
constexpr unsigned kPrecisionBits = 8;

std::size_t bin_of(std::uint64_t value) {
    const auto width = static_cast<unsigned>(std::bit_width(value));
    const unsigned shift = width > kPrecisionBits ? width - kPrecisionBits - 1 : 0;
    return (std::size_t{shift} << kPrecisionBits) + (value >> shift);
}

std::uint64_t largest_in(std::size_t bin) {
    const std::size_t shift = std::max<std::size_t>(bin >> kPrecisionBits, 1) - 1;
    return ((bin - (shift << kPrecisionBits) + 1) << shift) - 1;
}

}  // namespace

void Histogram::add(Time duration, std::uint64_t times) {
    const std::size_t bin = bin_of(static_cast<std::uint64_t>(duration.in_ps()));
    if (bin >= m_bins.size()) {
        m_bins.resize(bin + 1);
    }
    m_bins[bin] += times;
    m_count += times;
    m_max = std::max(m_max, duration);
}

void Histogram::merge(const Histogram& other, std::uint64_t times) {
    m_bins.resize(std::max(m_bins.size(), other.m_bins.size()));
    for (std::size_t bin = 0; bin < other.m_bins.size(); ++bin) {
        m_bins[bin] += other.m_bins[bin] * times;
    }
    m_count += other.m_count * times;
    m_max = std::max(m_max, other.m_max);
}

Time Histogram::percentile(double fraction) const {
    const double wanted = std::max(1.0, std::ceil(fraction * static_cast<double>(m_count) - 1e-9));
    std::uint64_t seen = 0;
    for (std::size_t bin = 0; bin < m_bins.size(); ++bin) {
        seen += m_bins[bin];
        if (static_cast<double>(seen) >= wanted) {
            return std::min(m_max, Time::ps(static_cast<std::int64_t>(largest_in(bin))));
        }
    }
    return m_max;
}

}  // namespace hcasim
