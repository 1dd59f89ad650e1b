#pragma once

#include <cstddef>
#include <cstdint>

namespace hcasim {

/// Knows which parts of the models a packet touches, and loads them ahead of their use. It is in
/// testbenches/cluster/prefetcher.cpp. The models only name it as a friend.
class Prefetcher;

constexpr std::size_t kCacheLineBytes = 64;

/// Starts to load so many cache lines from `address`. An invalid address does no harm, but costs a
/// walk of the page tables each time.
template <std::size_t Lines = 1>
inline void prefetch(const void* address) {
    for (std::size_t line = 0; line < Lines; ++line) {
        __builtin_prefetch(static_cast<const char*>(address) + line * kCacheLineBytes);
        // GCC drops a function whose only effect is a prefetch.
        asm volatile("");
    }
}

/// A region is prefetched in steps, since each reads the pointers that the one before loads.
enum class WarmStep : std::uint8_t { own_members, through_pointers, further };

}  // namespace hcasim
