#pragma once

#include <cstdint>
#include <vector>

#include "models/base/message_buffer.h"
#include "models/base/time.h"

namespace hcasim {

/// The distribution of any number of durations in bounded memory, to within 0.4%.
class Histogram {
public:
    void add(Time duration, std::uint64_t times = 1);
    void merge(const Histogram& other, std::uint64_t times = 1);

    void pack(MessageBuffer& buffer) const { buffer.put(m_bins, m_count, m_max); }

    static Histogram unpack(MessageBuffer& buffer) {
        Histogram histogram;
        buffer.take(histogram.m_bins, histogram.m_count, histogram.m_max);
        return histogram;
    }

    std::uint64_t count() const { return m_count; }
    Time max() const { return m_max; }
    /// The least value that `fraction` of the samples do not exceed. Zero without samples.
    Time percentile(double fraction) const;

private:
    std::vector<std::uint64_t> m_bins;
    std::uint64_t m_count = 0;
    Time m_max;
};

}  // namespace hcasim
