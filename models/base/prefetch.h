#pragma once

#include <array>
#include <cstdint>

namespace hcasim {

/// Starts to load cache lines from `address`. A large cluster's state outgrows the caches, and its
/// run time is mostly misses that would otherwise come one by one. An invalid address does no harm,
/// but costs a walk of the page tables each time.
template <int Lines = 1>
inline void prefetch(const void* address) {
    for (int offset = 0; offset < 64 * Lines; offset += 64) {
        __builtin_prefetch(static_cast<const char*>(address) + offset);
        // GCC drops a function whose only effect is a prefetch.
        asm volatile("");
    }
}

/// For a pointer that is often null, without a branch to mispredict.
template <int Lines = 1>
inline void prefetch_any(const void* address) {
    alignas(64) static constexpr std::array<char, std::size_t{64} * Lines> kInstead{};
    prefetch<Lines>(address != nullptr ? address : kInstead.data());
}

/// A region is prefetched in steps, since each reads the pointers that the one before loads.
enum class WarmStep : std::uint8_t { own_members, through_pointers, further };

}  // namespace hcasim
