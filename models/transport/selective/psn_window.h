#pragma once

#include <vector>

#include "models/wire/psn.h"

namespace hcasim::transport {

using wire::Psn;

/// The range of Attributes::selective_window.
constexpr std::uint32_t kLeastSelectiveWindow = 1024;
constexpr std::uint32_t kMostSelectiveWindow = 1 << 20;

/// A flag for each PSN of a sliding window. Its owner clears those that the window leaves behind.
/// It takes no memory until a flag is set, which under go-back-N none ever is.
class PsnWindow {
public:
    /// `size` is a power of two, and at least 64.
    explicit PsnWindow(std::uint32_t size = kLeastSelectiveWindow) : m_size(size) {}

    std::uint32_t size() const { return m_size; }
    bool test(Psn psn) const { return (word_at(psn) & bit_of(psn)) != 0; }

    void set(Psn psn, bool value = true) {
        if (value != test(psn)) {
            m_words.resize(m_size / kWordBits);
            m_words[word_of(psn)] ^= bit_of(psn);
            m_count = value ? m_count + 1 : m_count - 1;
        }
    }

    /// The flags of 64 PSNs: bit n is that of `first` + n.
    std::uint64_t word_from(Psn first) const {
        const unsigned shift = first.value() % kWordBits;
        const std::uint64_t low = word_at(first) >> shift;
        return shift == 0 ? low : low | word_at(first + kWordBits) << (kWordBits - shift);
    }

    std::uint32_t count() const { return m_count; }

    void clear() {
        m_words.clear();
        m_count = 0;
    }

    bool operator==(const PsnWindow& other) const {
        return m_words == other.m_words || (m_count == 0 && other.m_count == 0);
    }

private:
    static constexpr std::uint32_t kWordBits = 64;

    std::size_t word_of(Psn psn) const { return (psn.value() & (m_size - 1)) / kWordBits; }
    static std::uint64_t bit_of(Psn psn) { return std::uint64_t{1} << (psn.value() % kWordBits); }
    std::uint64_t word_at(Psn psn) const { return m_words.empty() ? 0 : m_words[word_of(psn)]; }

    std::vector<std::uint64_t> m_words;
    std::uint32_t m_size;
    std::uint32_t m_count = 0;
};

}  // namespace hcasim::transport
