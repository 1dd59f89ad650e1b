#pragma once

#include <cstdint>
#include <span>

#include "models/base/pinned.h"

namespace hcasim::input {

/// The most that a file, or all the archives of a command together, may inflate to.
constexpr std::uint64_t kLongestBytes = 64ULL << 30;
constexpr std::size_t kBlockBytes = 1 << 16;

/// Bytes that are read once, in order.
class ByteSource : Pinned {
public:
    virtual ~ByteSource() = default;

    /// Returns the number of bytes read, which is 0 only at the end. Throws InputError.
    virtual std::size_t read(std::span<char> bytes) = 0;
};

}  // namespace hcasim::input
