#pragma once

#include <algorithm>

#include "models/wire/frame.h"

namespace hcasim::wire {

/// Appends the low `count` bytes of a value, most significant first.
inline void put(Octets& out, std::uint64_t value, int count) {
    while (count-- > 0) {
        out.push_back(static_cast<std::uint8_t>(value >> (8 * count)));
    }
}

inline void put_little_endian(Octets& out, std::uint64_t value, int count) {
    for (int index = 0; index < count; ++index) {
        out.push_back(static_cast<std::uint8_t>(value >> (8 * index)));
    }
}

inline void put(Octets& out, OctetSpan bytes) {
    out.insert(out.end(), bytes.begin(), bytes.end());
}

/// Takes fields from the front of some bytes. Past their end it returns zeros and sets overrun().
class OctetReader {
public:
    explicit OctetReader(OctetSpan bytes) : m_bytes(bytes) {}

    OctetSpan bytes(std::size_t count) {
        const OctetSpan taken = rest().first(std::min(count, rest().size()));
        m_position += count;
        return taken;
    }

    template <class Value>
    Value take(std::size_t count = sizeof(Value)) {
        std::uint64_t value = 0;
        for (const std::uint8_t byte : bytes(count)) {
            value = value << 8 | byte;
        }
        return overrun() ? 0 : static_cast<Value>(value);
    }

    std::uint32_t take_little_endian(std::size_t count) {
        std::uint32_t value = 0;
        for (std::size_t index = 0; index < count; ++index) {
            value |= take<std::uint32_t>(1) << (8 * index);
        }
        return value;
    }

    void take_into(std::span<std::uint8_t> field) {
        const OctetSpan taken = bytes(field.size());
        std::copy(taken.begin(), taken.end(), field.begin());
    }

    Octets copy(std::size_t count) {
        const OctetSpan taken = bytes(count);
        return {taken.begin(), taken.end()};
    }

    OctetSpan rest() const { return m_bytes.subspan(std::min(m_position, m_bytes.size())); }
    std::size_t position() const { return m_position; }
    bool overrun() const { return m_position > m_bytes.size(); }

private:
    OctetSpan m_bytes;
    std::size_t m_position = 0;
};

}  // namespace hcasim::wire
