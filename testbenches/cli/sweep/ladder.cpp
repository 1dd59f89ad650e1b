#include "testbenches/cli/sweep/ladder.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/base/units.h"
#include "testbenches/cli/sweep/grid.h"

namespace hcasim::cli {
namespace {

std::string unit_of(std::string_view value) {
    return std::string(
        trimmed(value.substr(std::min(value.find_first_not_of("0123456789."), value.size()))));
}

/// In picoseconds, bytes or bits a second, as its unit says.
std::uint64_t amount_of(std::string_view value) {
    const std::string unit = unit_of(value);
    if (unit.empty()) {
        return parse_count(value);
    }
    // A rate in M or G reads as a size too, and only the ratio of two amounts matters.
    if (unit.ends_with('B') || unit == "K" || unit == "M" || unit == "G") {
        return parse_bytes(value).count();
    }
    if (unit == "ps" || unit == "ns" || unit == "us" || unit == "ms" || unit == "s") {
        return static_cast<std::uint64_t>(parse_time(value).in_ps());
    }
    return parse_rate(value).bits_per_second();
}

}  // namespace

Ladder::Ladder(std::string_view text) {
    const std::size_t dots = text.find("..");
    if (dots == std::string_view::npos) {
        for (const std::string_view value : split_values(text)) {
            m_list.emplace_back(trimmed(value));
        }
        if (m_list.size() < 2 || std::ranges::count(m_list, "") > 0) {
            throw InputError(quote(text) + " is neither A..B nor a list of values");
        }
        return;
    }
    const std::string_view first = trimmed(text.substr(0, dots));
    const std::string_view last = trimmed(text.substr(dots + 2));
    m_unit = std::min(unit_of(first), unit_of(last),
                      [](const std::string& left, const std::string& right) {
                          return amount_of("1" + left) < amount_of("1" + right);
                      });
    const std::uint64_t step = amount_of("1" + m_unit);
    if (amount_of(first) % step != 0 || amount_of(last) % step != 0) {
        throw InputError(fmt::format("{} does not go in whole steps of 1{}", quote(text), m_unit));
    }
    m_first = amount_of(first) / step;
    m_last = amount_of(last) / step;
    if (m_first == m_last || std::max(m_first, m_last) >> 62 != 0) {
        throw InputError(quote(text) + " has only one value, or far too many");
    }
}

std::uint64_t Ladder::size() const {
    return m_list.empty() ? std::max(m_first, m_last) - std::min(m_first, m_last) + 1
                          : m_list.size();
}

std::string Ladder::at(std::uint64_t rung) const {
    if (!m_list.empty()) {
        return m_list[rung];
    }
    return fmt::format("{}{}", m_first < m_last ? m_first + rung : m_first - rung, m_unit);
}

}  // namespace hcasim::cli
