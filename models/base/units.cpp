#include "models/base/units.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim {
namespace {

struct Unit {
    std::string_view name;
    std::uint64_t factor;
};

constexpr std::uint64_t kKilo = 1000;
constexpr std::uint64_t kMega = kKilo * kKilo;
constexpr std::uint64_t kGiga = kMega * kKilo;
constexpr std::uint64_t kTera = kGiga * kKilo;

// Spellings that are printed come largest first.
constexpr auto kTimeUnits =
    std::to_array<Unit>({{"s", kTera}, {"ms", kGiga}, {"us", kMega}, {"ns", kKilo}, {"ps", 1}});
constexpr auto kTimeAliases = std::to_array<Unit>({{"µs", kMega}, {"μs", kMega}});

constexpr auto kByteUnits = std::to_array<Unit>(
    {{"TiB", 1ULL << 40}, {"GiB", 1ULL << 30}, {"MiB", 1ULL << 20}, {"KiB", 1ULL << 10}, {"B", 1}});
// A bare K, M or G is binary, as in perftest and nccl-tests.
constexpr auto kByteAliases = std::to_array<Unit>({{"", 1},
                                                   {"kB", kKilo},
                                                   {"MB", kMega},
                                                   {"GB", kGiga},
                                                   {"TB", kTera},
                                                   {"K", 1ULL << 10},
                                                   {"M", 1ULL << 20},
                                                   {"G", 1ULL << 30}});

constexpr auto kRateUnits =
    std::to_array<Unit>({{"T", kTera}, {"G", kGiga}, {"M", kMega}, {"bps", 1}});
constexpr auto kRateAliases = std::to_array<Unit>({{"Tbps", kTera},
                                                   {"Tb/s", kTera},
                                                   {"Gbps", kGiga},
                                                   {"Gb/s", kGiga},
                                                   {"Gbit/s", kGiga},
                                                   {"GbE", kGiga},
                                                   {"Mbps", kMega},
                                                   {"Mb/s", kMega}});

// Four lanes, after 8b/10b coding (SDR to QDR) or 64b/66b (FDR).
constexpr auto kInfinibandRates = std::to_array<Unit>({{"SDR", 8 * kGiga},
                                                       {"DDR", 16 * kGiga},
                                                       {"QDR", 32 * kGiga},
                                                       {"FDR10", 40 * kGiga},
                                                       {"FDR", 56'250 * kMega * 64 / 66},
                                                       {"EDR", 100 * kGiga},
                                                       {"HDR", 200 * kGiga},
                                                       {"NDR", 400 * kGiga},
                                                       {"XDR", 800 * kGiga}});

std::optional<std::uint64_t> factor_of(std::string_view name, std::span<const Unit> units) {
    for (const Unit& unit : units) {
        if (equal_ignoring_case(unit.name, name)) {
            return unit.factor;
        }
    }
    return std::nullopt;
}

/// A non-negative number and a unit, which together give a whole number of the smallest unit.
std::optional<std::uint64_t> parse_quantity(std::string_view text, std::span<const Unit> units,
                                            std::span<const Unit> aliases) {
    text = trimmed(text);
    long double number = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || !std::isfinite(number) || number < 0) {
        return std::nullopt;
    }
    const std::string_view name = trimmed(text.substr(rest - text.data()));
    if (name.empty() && number == 0) {
        return 0;
    }
    auto factor = factor_of(name, units);
    if (!factor) {
        factor = factor_of(name, aliases);
    }
    if (!factor) {
        return std::nullopt;
    }
    const long double value = number * static_cast<long double>(*factor);
    const long double whole = std::round(value);
    if (whole > 9e18L || std::abs(value - whole) > 1e-3L) {
        return std::nullopt;
    }
    return static_cast<std::uint64_t>(whole);
}

std::string exact(std::uint64_t value, std::span<const Unit> units) {
    for (const Unit& unit : units) {
        if (value != 0 && value % unit.factor == 0) {
            return fmt::format("{}{}", value / unit.factor, unit.name);
        }
    }
    return fmt::format("0{}", units.back().name);
}

std::string rounded(std::uint64_t value, std::span<const Unit> units) {
    for (const Unit& unit : units) {
        if (value >= unit.factor && unit.factor > 1) {
            const double scaled = static_cast<double>(value) / static_cast<double>(unit.factor);
            const int decimals = scaled < 10 ? 3 : (scaled < 100 ? 2 : 1);
            return fmt::format("{:.{}f} {}", scaled, decimals, unit.name);
        }
    }
    return value == 0 ? "0" : fmt::format("{} {}", value, units.back().name);
}

std::optional<std::uint64_t> infiniband_rate(std::string_view name) {
    for (const std::uint64_t width : {1, 2, 4, 8, 12}) {
        const std::string prefix = fmt::format("{}x", width);
        if (equal_ignoring_case(name.substr(0, prefix.size()), prefix)) {
            const auto four_lanes =
                factor_of(trimmed(name.substr(prefix.size())), kInfinibandRates);
            return four_lanes ? std::optional{*four_lanes * width / 4} : std::nullopt;
        }
    }
    return factor_of(name, kInfinibandRates);
}

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
    throw InputError(fmt::format("{} is not {}", quote(text), expected));
}

}  // namespace

std::uint64_t parse_count(std::string_view text) {
    std::string_view digits = trimmed(text);
    int base = 10;
    if (digits.starts_with("0x") || digits.starts_with("0X")) {
        digits.remove_prefix(2);
        base = 16;
    }
    std::uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto [rest, error] = std::from_chars(digits.data(), end, value, base);
    if (error == std::errc::result_out_of_range) {
        refuse(text, "a number that fits in 64 bits");
    }
    if (error != std::errc{} || rest != end) {
        refuse(text, "a whole number, zero or more");
    }
    return value;
}

double parse_real(std::string_view text) {
    const std::string_view digits = trimmed(text);
    double value = 0;
    const char* end = digits.data() + digits.size();
    const auto [rest, error] = std::from_chars(digits.data(), end, value);
    if (error != std::errc{} || rest != end || !std::isfinite(value)) {
        refuse(text, "a number");
    }
    return value;
}

Time parse_time(std::string_view text) {
    const auto value = parse_quantity(text, kTimeUnits, kTimeAliases);
    if (!value) {
        refuse(text, "a time with a unit, such as 130ns or 1.5us");
    }
    return Time::ps(static_cast<std::int64_t>(*value));
}

Bytes parse_bytes(std::string_view text) {
    const auto value = parse_quantity(text, kByteUnits, kByteAliases);
    if (!value) {
        refuse(text, "a size in whole bytes, such as 4096, 64KiB or 2MB");
    }
    return Bytes{*value};
}

Rate parse_rate(std::string_view text) {
    auto value = infiniband_rate(trimmed(text));
    if (!value) {
        value = parse_quantity(text, kRateUnits, kRateAliases);
    }
    // Letter case is otherwise free, but a capital B means bytes.
    if (!value || text.find("B/s") != std::string_view::npos) {
        refuse(text, "a rate in bits, such as 100G, or a name from SDR to XDR, such as 12xQDR");
    }
    return Rate{*value};
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> parse_pairs(std::string_view text,
                                                                 std::uint64_t highest_first,
                                                                 std::uint64_t highest_second,
                                                                 std::size_t most,
                                                                 std::string_view form) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> pairs;
    text = trimmed(text);
    for (const std::string_view part :
         split(text.substr(0, text.size() - (text.ends_with(',') ? 1 : 0)), ',')) {
        const std::vector<std::string_view> halves = split(part, ':');
        if (halves.size() != 2 || parse_count(halves[0]) > highest_first ||
            parse_count(halves[1]) > highest_second) {
            refuse(part,
                   fmt::format("{}, with at most {}:{}", form, highest_first, highest_second));
        }
        pairs.emplace_back(parse_count(halves[0]), parse_count(halves[1]));
    }
    if (pairs.size() > most) {
        throw InputError(
            fmt::format("it has {} entries, and takes at most {}", pairs.size(), most));
    }
    return pairs;
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
    text.remove_prefix(text.starts_with("0x") || text.starts_with("0X") ? 2 : 0);
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{value}
                                                                    : std::nullopt;
}

std::string to_string(Time time) {
    return exact(static_cast<std::uint64_t>(time.in_ps()), kTimeUnits);
}

std::string to_string(Bytes bytes) {
    return exact(bytes.count(), kByteUnits);
}

std::string to_string(Rate rate) {
    return exact(rate.bits_per_second(), kRateUnits);
}

std::string readable(Time time) {
    return rounded(static_cast<std::uint64_t>(time.in_ps()), kTimeUnits);
}

std::string readable(Bytes bytes) {
    return rounded(bytes.count(), kByteUnits);
}

std::string with_commas(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > 3; end -= 3) {
        digits.insert(end - 3, ",");
    }
    return digits;
}

}  // namespace hcasim
