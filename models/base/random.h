#pragma once

#include <cstdint>

namespace hcasim {

/// The SplitMix64 finaliser: each bit of the input affects each bit of the output.
constexpr std::uint64_t mix(std::uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9ULL;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBULL;
    return value ^ (value >> 31);
}

constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
    return mix(mix(first + 0x9E3779B97F4A7C15ULL) + second);
}

/// What a stream is for, so that no two components draw the same numbers.
enum class Stream : std::uint64_t {
    test,
    loss,
    ecmp,
    traffic,
    payload,
    timers,
    caches,
    iotlb,
    buffers,
    back_pressure,
    switches,
    bit_errors,
    placement,
    flows,
    experts,
    failures,
    load,
    memory,
};

/// A seeded stream of random numbers. It has its own distributions, because the standard ones
/// differ between libraries.
class Random {
public:
    explicit constexpr Random(std::uint64_t seed, Stream stream = Stream::test,
                              std::uint64_t component = 0)
        : m_state(mix(mix(seed, static_cast<std::uint64_t>(stream)), component)) {}

    constexpr std::uint64_t next() {
        m_state += 0x9E3779B97F4A7C15ULL;
        return mix(m_state);
    }

    constexpr std::uint32_t below(std::uint32_t bound) {
        return static_cast<std::uint32_t>(next() % bound);
    }

    /// A uniform random number in [0, 1).
    constexpr double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
    constexpr bool chance(double probability) { return uniform() < probability; }

private:
    std::uint64_t m_state;
};

}  // namespace hcasim
