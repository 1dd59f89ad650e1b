#include "rtl_bridge/pins/bits.h"

#include <bit>

namespace hcasim::rtl {

static_assert(std::endian::native == std::endian::little, "ports are copied as bytes");

bool Bits::matches(const Bits& other, const Bits& care) const {
    std::uint64_t difference = 0;
    for (std::size_t word = 0; word < m_words.size(); ++word) {
        difference |= (m_words[word] ^ other.m_words[word]) & care.m_words[word];
    }
    return difference == 0;
}

std::string Bits::hex(unsigned width) const {
    std::string text;
    for (unsigned digit = (width + 3) / 4; digit-- > 0;) {
        text += "0123456789abcdef"[get(4 * digit, 4)];
    }
    return text;
}

}  // namespace hcasim::rtl
