#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/time.h"

namespace hcasim {

/// A size that users give or read, with its unit.
class Bytes {
public:
    constexpr Bytes() = default;
    constexpr explicit Bytes(std::uint64_t count) : m_count(count) {}

    static constexpr Bytes kib(std::uint64_t count) { return Bytes{count << 10}; }
    static constexpr Bytes mib(std::uint64_t count) { return Bytes{count << 20}; }
    static constexpr Bytes gib(std::uint64_t count) { return Bytes{count << 30}; }

    constexpr std::uint64_t count() const { return m_count; }
    /// The count in 32 bits, for a size whose declared range is known to fit.
    constexpr std::uint32_t count32() const { return static_cast<std::uint32_t>(m_count); }
    constexpr auto operator<=>(const Bytes&) const = default;

private:
    std::uint64_t m_count = 0;
};

/// A data rate, after line coding.
class Rate {
public:
    constexpr explicit Rate(std::uint64_t bits_per_second)
        : m_bits_per_second(bits_per_second),
          m_byte_time(bits_per_second == 0 ? 0 : kScaledBitSeconds / bits_per_second) {}

    static constexpr Rate mbps(std::uint64_t count) { return Rate{count * 1'000'000}; }
    static constexpr Rate gbps(std::uint64_t count) { return mbps(count * 1000); }

    constexpr std::uint64_t bits_per_second() const { return m_bits_per_second; }
    /// Picoseconds a byte, with 20 bits of fraction.
    constexpr std::uint64_t scaled_byte_time() const { return m_byte_time; }
    constexpr auto operator<=>(const Rate&) const = default;

    /// Serialisation time, to the nearest picosecond. Good for up to 17 s.
    constexpr Time time_for(std::uint64_t bytes) const {
        const std::uint64_t half = std::uint64_t{1} << (kFractionBits - 1);
        return Time::ps(static_cast<std::int64_t>((bytes * m_byte_time + half) >> kFractionBits));
    }

    constexpr std::uint64_t bytes_in(Time duration) const {
        return static_cast<std::uint64_t>(duration.in_seconds() *
                                          static_cast<double>(m_bits_per_second) / 8);
    }

private:
    // Fixed point keeps a division off the per-packet path.
    static constexpr unsigned kFractionBits = 20;
    static constexpr std::uint64_t kScaledBitSeconds = 8'000'000'000'000ULL << kFractionBits;

    std::uint64_t m_bits_per_second;
    std::uint64_t m_byte_time;
};

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

// Each parser throws InputError, saying what it expected.
std::uint64_t parse_count(std::string_view text);
double parse_real(std::string_view text);
Time parse_time(std::string_view text);
Bytes parse_bytes(std::string_view text);
/// Takes `400G`, `400Gbps`, or an InfiniBand generation such as `QDR` or `12xQDR`, which stands for
/// its data rate. Without a width it has four lanes.
Rate parse_rate(std::string_view text);
/// Parses up to `most` pairs such as `1:2,3:4`. `form`, such as "VL:WEIGHT", names them in errors.
std::vector<std::pair<std::uint64_t, std::uint64_t>> parse_pairs(std::string_view text,
                                                                 std::uint64_t highest_first,
                                                                 std::uint64_t highest_second,
                                                                 std::size_t most,
                                                                 std::string_view form);

/// Parses a hexadecimal number, with or without `0x`. Empty if the text is not one.
std::optional<std::uint64_t> parse_hex(std::string_view text);

// Exact spellings, which the parsers read back to the same value.
std::string to_string(Time time);
std::string to_string(Bytes bytes);
std::string to_string(Rate rate);

// Rounded spellings, for people.
std::string readable(Time time);
std::string readable(Bytes bytes);
/// 1234567 as "1,234,567".
std::string with_commas(std::uint64_t count);

}  // namespace hcasim
