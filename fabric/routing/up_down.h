#pragma once

#include "fabric/routing/engines.h"

namespace hcasim::fabric {

// Both engines rank the switches, and allow no path that goes up after it has gone down. So neither
// can have a credit loop.

/// Up*/down* routing (updn), which ranks the switches by their distance from the roots.
std::unique_ptr<Discipline> make_up_down_discipline(const Graph& graph,
                                                    const std::vector<std::uint32_t>& roots);

/// Fat-tree routing (ftree), which ranks the switches by their height above the leaves. Null if two
/// switches of one height are neighbours, or if two connected hosts would have no path.
std::unique_ptr<Discipline> make_fat_tree_discipline(const Graph& graph);

}  // namespace hcasim::fabric
