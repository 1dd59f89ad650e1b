#pragma once

#include <cstddef>
#include <span>

namespace hcasim {

/// The reduction that --payload checks: adds each byte of `addend` to that of `sum`, modulo 256.
inline void add_bytes(std::span<const std::byte> addend, std::span<std::byte> sum) {
    for (std::size_t index = 0; index < addend.size() && index < sum.size(); ++index) {
        sum[index] = static_cast<std::byte>(std::to_integer<int>(sum[index]) +
                                            std::to_integer<int>(addend[index]));
    }
}

}  // namespace hcasim
