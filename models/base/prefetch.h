#pragma once

#include <cstdint>

namespace hcasim {

/// Starts to load cache lines from `address`, which need not be valid. A large cluster's state
/// outgrows the caches, and its run time is mostly misses that would otherwise come one by one.
template <int Lines = 1>
inline void prefetch(const void* address) {
    for (int offset = 0; offset < 64 * Lines; offset += 64) {
        __builtin_prefetch(static_cast<const char*>(address) + offset);
        // GCC drops a function whose only effect is a prefetch.
        asm volatile("");
    }
}

/// A region is prefetched in two steps, since the second reads the pointers that the first loads.
enum class WarmStep : std::uint8_t { own_members, through_pointers };

}  // namespace hcasim
