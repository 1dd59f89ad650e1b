#pragma once

#include <string>
#include <vector>

#include "models/hca/parameters.h"

namespace hcasim::hca {

// The sizes of mlx5's QP context, memory key and WQE block, and a line of eight page addresses.
constexpr std::uint32_t kQpContextBytes = 256;
constexpr std::uint32_t kMemoryKeyBytes = 64;
constexpr std::uint32_t kWqeBlockBytes = 64;
constexpr std::uint32_t kTranslationLineBytes = 64;

/// A buffer, cache or table on the chip.
struct SramPart {
    std::uint64_t bytes() const { return count * bytes_each; }

    std::string name;
    /// The key that sizes it.
    std::string setting;
    std::uint64_t count = 0;
    std::uint64_t bytes_each = 0;
};

/// Every such part of an adapter. A cache that is set to hold everything has a count of 0.
std::vector<SramPart> sram_of(const Parameters& parameters);

}  // namespace hcasim::hca
