// The outcome of NCCL's search of a server's topology, for a server in which a switch joins all the
// GPUs and each has an adapter beside it. Speeds are NCCL's nominal ones, in GB/s.
#pragma once

#include "traces/libraries/nccl/options.h"

namespace hcasim::traces::nccl {

/// What the search needs to know of a communicator.
struct Shape {
    std::uint32_t ranks = 0;
    std::uint32_t nodes = 0;
    /// The fewest members that any node has, the most, and the fewest adapters.
    std::uint32_t least_gpus = 0;
    std::uint32_t most_gpus = 0;
    std::uint32_t adapters = 0;
};

/// The paths that the search finds for one algorithm. There are none if it cannot be used.
struct Paths {
    std::uint32_t count = 0;
    /// The speed of each path, within a node and between nodes.
    double within = 0;
    double between = 0;
};

struct Search {
    Search(const System& system, const Shape& shape);

    Paths ring;
    Paths tree;
    /// A path for each head: a GPU that reduces a share of the buffer for its node.
    Paths nvls;
    Paths collnet_direct;
    Paths collnet_chain;
    /// Whether a node's first two GPUs take one child each. If not, the first takes both.
    bool is_tree_balanced = false;

    std::uint32_t channels = 0;
    std::uint32_t nvls_channels = 0;
    /// The channels for sends and receives, in all and for one peer. Both are powers of two.
    std::uint32_t p2p_channels = 0;
    std::uint32_t p2p_channels_per_peer = 0;
};

}  // namespace hcasim::traces::nccl
