#pragma once

#include <cstdint>
#include <optional>

#include "models/base/time.h"

namespace hcasim::wire {

enum class NakCode : std::uint8_t {
    sequence_error = 0,
    invalid_request = 1,
    remote_access_error = 2,
    remote_operational_error = 3,
};

/// The first byte of the AETH: an ACK with a credit count, an RNR NAK with a timer, or a NAK.
class Syndrome {
public:
    constexpr Syndrome() = default;
    constexpr explicit Syndrome(std::uint8_t bits) : m_bits(bits) {}

    /// An ACK, with its credits rounded down to a count that can be encoded. With no count, it says
    /// that the credit information is invalid.
    static Syndrome ack(std::optional<std::uint32_t> credits);

    static constexpr Syndrome rnr_nak(std::uint8_t timer_code) {
        return Syndrome{static_cast<std::uint8_t>(0x20 | (timer_code & 0x1F))};
    }

    static constexpr Syndrome nak(NakCode code) {
        return Syndrome{static_cast<std::uint8_t>(0x60 | static_cast<std::uint8_t>(code))};
    }

    constexpr std::uint8_t bits() const { return m_bits; }
    constexpr bool is_ack() const { return (m_bits & 0x60) == 0x00; }
    constexpr bool is_rnr_nak() const { return (m_bits & 0x60) == 0x20; }
    constexpr bool is_nak() const { return (m_bits & 0x60) == 0x60; }
    constexpr NakCode nak_code() const { return static_cast<NakCode>(m_bits & 0x1F); }
    constexpr bool operator==(const Syndrome&) const = default;

    std::optional<std::uint32_t> credits() const;
    Time rnr_delay() const;

private:
    std::uint8_t m_bits = 0;
};

}  // namespace hcasim::wire
