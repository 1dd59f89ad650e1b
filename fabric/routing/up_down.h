#pragma once

#include "fabric/routing/engines.h"

namespace hcasim::fabric {

// Both put the switches in an order, and allow no path that goes up after it has gone down. So
// neither can have a credit loop.

/// By distance from the roots.
std::unique_ptr<Discipline> make_up_down_discipline(const Graph& graph,
                                                    const std::vector<std::uint32_t>& roots);

/// By height above the leaves. Null if two switches of one height are neighbours, or if that leaves
/// two hosts without a path.
std::unique_ptr<Discipline> make_fat_tree_discipline(const Graph& graph);

}  // namespace hcasim::fabric
