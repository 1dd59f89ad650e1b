#include "rtl_bridge/pins/codec.h"

#include <fmt/format.h>

namespace hcasim::rtl {

void Codec::element(std::string_view name, unsigned index, std::uint64_t value, unsigned width) {
    if (m_listing != nullptr) {
        list(fmt::format("{}[{}]", name, index), width, {});
    } else {
        pass(name, value, width, {});
    }
}

void Codec::list(std::string_view name, unsigned width, const Style& style) {
    m_listing->fields.push_back({m_prefix + std::string(name), 0, width, style});
    m_listing->width += width;
}

void Codec::place_fields() {
    invariant(m_listing->width <= Bits::kMostBits, "a port fits in Bits");
    unsigned offset = m_listing->width;
    for (Field& field : m_listing->fields) {
        offset -= field.width;
        field.offset = offset;
    }
}

}  // namespace hcasim::rtl
