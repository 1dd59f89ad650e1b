#pragma once

#include <array>

#include "models/transport/attributes.h"

namespace hcasim::transport {

/// A flag for each PSN of a sliding window. Its owner clears those that the window leaves behind.
class PsnWindow {
public:
    bool test(Psn psn) const { return (m_words[word_of(psn)] & bit_of(psn)) != 0; }

    void set(Psn psn, bool value = true) {
        std::uint64_t& word = m_words[word_of(psn)];
        word = value ? word | bit_of(psn) : word & ~bit_of(psn);
    }

    /// Bit n is the flag of `first` + n.
    std::uint64_t word_from(Psn first) const {
        const unsigned shift = first.value() % kWordBits;
        const std::uint64_t low = m_words[word_of(first)] >> shift;
        return shift == 0 ? low : low | m_words[word_of(first + kWordBits)] << (kWordBits - shift);
    }

    void clear() { m_words.fill(0); }
    bool operator==(const PsnWindow&) const = default;

private:
    static constexpr std::uint32_t kWordBits = 64;

    static std::size_t word_of(Psn psn) { return psn.value() % kSelectiveWindow / kWordBits; }
    static std::uint64_t bit_of(Psn psn) { return std::uint64_t{1} << (psn.value() % kWordBits); }

    std::array<std::uint64_t, kSelectiveWindow / kWordBits> m_words{};
};

}  // namespace hcasim::transport
