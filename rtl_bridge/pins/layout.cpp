#include "rtl_bridge/pins/layout.h"

#include <fmt/format.h>

#include "models/base/error.h"

namespace hcasim::rtl {

std::string in_hex(std::uint64_t value) {
    return fmt::format("{:#x}", value);
}

std::string Field::show(const Bits& bits) const {
    const std::uint64_t value = in(bits);
    if (value < style.names.size() && !style.names[value].empty()) {
        return std::string(style.names[value]);
    }
    return style.show != nullptr ? style.show(value) : std::to_string(value);
}

const Field& Layout::first_difference(const Packed& expected, const Bits& actual) const {
    for (const Field& field : fields) {
        if (field.in(expected.care) != 0 && field.in(expected.bits) != field.in(actual)) {
            return field;
        }
    }
    fail_invariant("values that differ have a field that differs");
}

std::string Layout::describe(const Packed& value) const {
    std::string text;
    for (const Field& field : fields) {
        const std::string_view leaf =
            std::string_view(field.name).substr(field.name.rfind('.') + 1);
        const bool zero_says_something = leaf == "op" || leaf == "opcode" || leaf == "psn" ||
                                         leaf == "verdict" || leaf == "finding" || leaf == "lane";
        const bool is_noise = leaf == "valid" || leaf == "pkey" || leaf.starts_with("data[");
        if (field.in(value.care) != 0 && !is_noise &&
            (zero_says_something || field.in(value.bits) != 0)) {
            text += fmt::format("{}{}={}", text.empty() ? "" : " ", leaf, field.show(value.bits));
        }
    }
    return text;
}

}  // namespace hcasim::rtl
