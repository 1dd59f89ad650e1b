#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rtl_bridge/pins/bits.h"

namespace hcasim::rtl {

/// How a field's values are shown: by name, through a function, or with neither in decimal.
struct Style {
    /// The name of each value, indexed by the value.
    std::span<const std::string_view> names;
    std::string (*show)(std::uint64_t) = nullptr;
};

std::string in_hex(std::uint64_t value);
constexpr Style kHex{{}, in_hex};

struct Field {
    /// The name as SystemVerilog spells it, such as `response.header.psn`.
    std::string name;
    unsigned offset = 0;
    unsigned width = 0;
    Style style;

    std::uint64_t in(const Bits& bits) const { return bits.get(offset, width); }
    std::string show(const Bits& bits) const;
};

/// The fields of a packed struct. The first has the highest bits.
struct Layout {
    std::vector<Field> fields;
    unsigned width = 0;

    /// The first field that differs, ignoring those that are "don't care". There must be one.
    const Field& first_difference(const Packed& expected, const Bits& actual) const;
    /// One line of `name=value`, without "don't care" fields and uninformative zeros.
    std::string describe(const Packed& value) const;
};

}  // namespace hcasim::rtl
