#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace hcasim::rtl {

/// The value of an RTL port. Bit 0 comes first in memory, as it does in a Verilated model.
class Bits {
public:
    static constexpr unsigned kMostBits = 768;

    static Bits all() {
        Bits bits;
        bits.m_words.fill(ones(64));
        return bits;
    }

    /// Reads a field of up to 64 bits.
    std::uint64_t get(unsigned offset, unsigned width) const {
        const unsigned shift = offset % 64;
        std::uint64_t value = m_words[offset / 64] >> shift;
        if (shift + width > 64) {
            value |= m_words[offset / 64 + 1] << (64 - shift);
        }
        return value & ones(width);
    }

    /// Writes a field of up to 64 bits, which must still be clear.
    void put(unsigned offset, unsigned width, std::uint64_t value) {
        const unsigned shift = offset % 64;
        m_words[offset / 64] |= value << shift;
        if (shift + width > 64) {
            m_words[offset / 64 + 1] |= value >> (64 - shift);
        }
    }

    /// Whether the two agree in each bit that is set in `care`.
    bool matches(const Bits& other, const Bits& care) const;
    /// The low `width` bits in hexadecimal, the highest digit first.
    std::string hex(unsigned width) const;

    void* data() { return m_words.data(); }
    const void* data() const { return m_words.data(); }
    bool operator==(const Bits&) const = default;

    static constexpr std::uint64_t ones(unsigned width) {
        return ~std::uint64_t{0} >> (64 - width);
    }

private:
    std::array<std::uint64_t, kMostBits / 64> m_words{};
};

/// A value, and which of its bits mean anything.
struct Packed {
    Bits bits;
    Bits care;
};

}  // namespace hcasim::rtl
