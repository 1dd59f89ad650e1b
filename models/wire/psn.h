#pragma once

#include <cstdint>

namespace hcasim::wire {

/// A packet sequence number: 24 bits, wrapping. It has no `<`, because order needs an origin.
class Psn {
public:
    static constexpr std::uint32_t kMask = 0xFFFFFF;
    /// At most half of the space is outstanding; the other half identifies duplicates.
    static constexpr std::uint32_t kHalf = 0x800000;

    constexpr Psn() = default;
    constexpr explicit Psn(std::uint32_t value) : m_value(value & kMask) {}

    constexpr std::uint32_t value() const { return m_value; }
    constexpr Psn operator+(std::uint32_t count) const { return Psn{m_value + count}; }
    constexpr Psn operator-(std::uint32_t count) const { return Psn{m_value - count}; }
    constexpr bool operator==(const Psn&) const = default;

    /// The number of steps forward from `origin` to this PSN.
    constexpr std::uint32_t since(Psn origin) const { return (m_value - origin.m_value) & kMask; }
    /// Whether this lies in the half of the space behind `other`.
    constexpr bool precedes(Psn other) const { return since(other) >= kHalf; }

private:
    std::uint32_t m_value = 0;
};

}  // namespace hcasim::wire
