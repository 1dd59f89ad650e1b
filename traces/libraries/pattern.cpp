#include "traces/libraries/pattern.h"

#include <algorithm>

#include "models/base/random.h"

namespace hcasim::traces {

Pattern Pattern::of(std::uint32_t rank) {
    const std::uint64_t bits = mix(rank + 1);
    Pattern pattern;
    // Odd, so that a missing member always shows.
    pattern.m_first = static_cast<std::uint8_t>(bits | 1);
    pattern.m_second = static_cast<std::uint8_t>(bits >> 8);
    return pattern;
}

Pattern Pattern::sum_of(const Communicator& members) {
    Pattern sum;
    for (const std::uint32_t rank : members.ranks) {
        const Pattern own = of(rank);
        sum.m_first = static_cast<std::uint8_t>(sum.m_first + own.m_first);
        sum.m_second = static_cast<std::uint8_t>(sum.m_second + own.m_second);
    }
    return sum;
}

void Pattern::fill(std::uint64_t seed, std::uint64_t offset, std::span<std::byte> bytes) const {
    std::uint64_t bits = mix(seed + offset / 4) >> 16 * (offset % 4);
    for (std::byte& byte : bytes) {
        byte = static_cast<std::byte>((bits | 1) * m_first + (bits >> 8) * m_second);
        bits = ++offset % 4 == 0 ? mix(seed + offset / 4) : bits >> 16;
    }
}

bool Pattern::matches(std::uint64_t seed, std::uint64_t offset,
                      std::span<const std::byte> bytes) const {
    std::vector<std::byte> wanted(bytes.size());
    fill(seed, offset, wanted);
    return std::ranges::equal(wanted, bytes);
}

}  // namespace hcasim::traces
