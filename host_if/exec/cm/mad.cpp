#include "host_if/exec/cm/mad.h"

namespace hcasim::host::programs::mad {
namespace {

constexpr Field kVersionsAndMethod{0, 32};
/// Base version 1, class 7, class version 2, and the method Send.
constexpr std::uint32_t kCommunicationSend = 0x01070203;
constexpr Field kAttribute{128, 16};

}  // namespace

Mad::Mad(Kind kind, std::uint64_t transaction) {
    set(kVersionsAndMethod, kCommunicationSend);
    set(kTransaction, transaction);
    set(kAttribute, static_cast<std::uint16_t>(kind));
}

bool Mad::is_known() const {
    return read(kVersionsAndMethod) == kCommunicationSend;
}

Kind Mad::kind() const {
    return get<Kind>(kAttribute);
}

std::uint64_t Mad::read(Field field) const {
    std::uint64_t value = 0;
    for (std::uint32_t bit = field.offset; bit < field.offset + field.width; ++bit) {
        value = value << 1 | (m_bytes[bit / 8] >> (7 - bit % 8) & 1);
    }
    return value;
}

void Mad::set(Field field, std::uint64_t value) {
    for (std::uint32_t bit = field.offset + field.width; bit-- > field.offset; value >>= 1) {
        const unsigned shift = 7 - bit % 8;
        std::uint8_t& byte = m_bytes[bit / 8];
        byte = static_cast<std::uint8_t>((byte & ~(1U << shift)) | (value & 1) << shift);
    }
}

}  // namespace hcasim::host::programs::mad
