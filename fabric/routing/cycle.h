#pragma once

#include <cstdint>
#include <vector>

namespace hcasim::fabric {

/// A short cycle in a directed graph, which is given as each vertex's successors. Empty if it has
/// none.
std::vector<std::uint32_t> find_cycle(const std::vector<std::vector<std::uint32_t>>& successors);

}  // namespace hcasim::fabric
