#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "models/base/random.h"

namespace hcasim {

/// An entry of a cache, as a replacement policy sees it.
struct CacheLine {
    std::uint64_t key = 0;
    /// The policy's own note on this line. It starts at 0.
    std::uint64_t note = 0;
    /// What the cache's owner keeps in the line.
    std::uint64_t value = 0;
};

/// Chooses which line of a full set makes room. One policy serves all the sets of one cache.
class ReplacementPolicy {
public:
    virtual ~ReplacementPolicy() = default;

    virtual void on_fill(CacheLine& /*line*/) {}
    virtual void on_hit(CacheLine& /*line*/) {}
    /// Gives the index of the line to evict. The set's lines are in the order of their fills.
    virtual std::size_t victim(std::span<CacheLine> set) = 0;
};

using ReplacementFactory = std::function<std::unique_ptr<ReplacementPolicy>()>;

enum class Replacement : std::uint8_t { lru, fifo, random };

std::unique_ptr<ReplacementPolicy> make_replacement(Replacement kind, Random random);

}  // namespace hcasim
