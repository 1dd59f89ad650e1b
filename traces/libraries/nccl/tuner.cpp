// The figures are those of NCCL 2.29.7, in src/graph/tuning.cc and src/enqueue.cc. Times are in
// microseconds and bandwidths in GB/s.

#include "traces/libraries/nccl/tuner.h"

#include <algorithm>
#include <bit>

namespace hcasim::traces::nccl {
namespace {

using Three = std::array<double, 3>;

/// The time to start, of a hop within a node, and of a hop between nodes.
struct Latencies {
    double base;
    double near;
    double far;
};

Latencies latencies_of(Algorithm algorithm, Protocol protocol) {
    constexpr auto kTree = std::to_array<Latencies>({{6.8, 0.6, 5}, {14, 1.25, 8.5}, {8.4, 4, 14}});
    constexpr auto kRing =
        std::to_array<Latencies>({{6.6, 0.6, 2.7}, {14, 1.9, 4}, {8.4, 3.4, 14}});
    switch (algorithm) {
    case Algorithm::tree:
        return kTree[static_cast<std::size_t>(protocol)];
    case Algorithm::ring:
        return kRing[static_cast<std::size_t>(protocol)];
    case Algorithm::collnet_direct:
        return {0, 3.7, 31};
    case Algorithm::collnet_chain:
        return {0, 2.8, 30};
    case Algorithm::nvls:
        return {0, 25, 18};
    case Algorithm::nvls_tree:
        return {0, 25, 20.9};
    default:
        return {8, 4, 14};
    }
}

/// A generation's highest bandwidths for each path, on one node, on two, and on more.
struct Ceilings {
    double ll_in_a_node;
    double nvls_efficiency;
    double ring_ll128;
    Three tree_ll128;
    Three tree;
    Three nvls_tree;
};

constexpr auto kCeilings = std::to_array<Ceilings>({
    {87.7, 0, 20, {20, 20, 20}, {24, 23.6, 17.8}, {0, 0, 0}},
    {141, 0.85, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}},
    {282, 0.74, 40, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 43.8}},
});

/// The tenths of its bandwidth that the tuner expects of a tree, for each power of two from 64 B.
double tree_correction(Protocol protocol, std::uint64_t bytes) {
    constexpr std::array<std::array<int, 23>, 3> kTenths{{
        {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
        {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
        {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
    }};
    const auto& tenths = kTenths[static_cast<std::size_t>(protocol)];
    const std::size_t power = std::bit_width(bytes >> 7);
    return power < tenths.size() ? tenths[power] / 10.0 : 1;
}

/// The tuner's estimate for one algorithm and protocol.
struct Estimate {
    double time_for(std::uint64_t bytes) const {
        const Options& options = system.options;
        const bool is_corrected =
            algorithm == Algorithm::tree ||
            (algorithm == Algorithm::nvls_tree && options.generation == Generation::blackwell &&
             options.processor != Processor::grace);
        const bool has_plateau = algorithm == Algorithm::ring && protocol == Protocol::simple &&
                                 shape.nodes > 1 && is_allreduce() &&
                                 bytes / search.channels / shape.ranks >= 64;
        const double gbs = bandwidth() * (is_corrected ? tree_correction(protocol, bytes) : 1);
        return latency() * (has_plateau ? 1.4 : 1) + static_cast<double>(bytes) / gbs / 1000;
    }

    bool is_possible() const {
        const bool is_simple = protocol == Protocol::simple;
        const bool has_collnet = search.collnet_chain.count > 0;
        switch (algorithm) {
        case Algorithm::ring:
            return true;
        case Algorithm::tree:
            return is_allreduce();
        case Algorithm::collnet_direct:
            return is_simple && is_allreduce() && search.collnet_direct.count > 0;
        case Algorithm::collnet_chain:
            return is_simple && is_allreduce() && has_collnet;
        case Algorithm::nvls:
            return is_simple && search.nvls.count > 1 &&
                   (is_allreduce() ? shape.nodes == 1 || has_collnet
                                   : has_blocks() && search.nvls.count == shape.ranks);
        case Algorithm::nvls_tree:
            return is_simple && is_allreduce() && search.nvls.count > 1 && shape.nodes > 1;
        default:
            return is_simple && has_blocks() && system.options.variables.pat != 0 &&
                   shape.nodes == shape.ranks;
        }
    }

    bool is_allreduce() const { return collective == Collective::allreduce; }
    bool has_blocks() const {
        return collective == Collective::allgather || collective == Collective::reducescatter;
    }
    double gpus() const { return static_cast<double>(shape.ranks) / shape.nodes; }
    double steps() const {
        return is_allreduce() ? 2.0 * (shape.ranks - 1) : shape.ranks - (has_blocks() ? 1 : 0);
    }
    const Ceilings& ceilings() const {
        return kCeilings[static_cast<std::size_t>(system.options.generation)];
    }
    double at_this_scale(const Three& values) const {
        return values[std::min(shape.nodes, 3U) - 1];
    }
    double total_of(const Paths& paths) const {
        return paths.count * (shape.nodes <= 2 ? paths.within : paths.between);
    }

    double ll_ceiling() const {
        const bool is_amd = system.options.processor == Processor::amd;
        return at_this_scale({ceilings().ll_in_a_node, is_amd ? 22.5 : 39, is_amd ? 19 : 20.4});
    }

    double ring_bus_bandwidth() const {
        const double total = total_of(search.ring);
        if (protocol == Protocol::ll) {
            return std::min(total / 2, ll_ceiling());
        }
        return protocol == Protocol::ll128
                   ? std::min(total * 0.92, search.ring.count * ceilings().ring_ll128)
                   : total;
    }

    double tree_bus_bandwidth() const {
        const double paths = search.tree.count;
        double total =
            std::min(total_of(search.tree) * 0.92, paths * at_this_scale(ceilings().tree));
        if (protocol == Protocol::ll) {
            total = std::min(total / 3.8, ll_ceiling());
        } else if (protocol == Protocol::ll128) {
            total = std::min(total * (shape.nodes == 1 ? 7.0 / 9 : 120.0 / 128),
                             paths * at_this_scale(ceilings().tree_ll128));
        }
        return total * (search.is_tree_balanced || shape.nodes == 1 ? 1 : 0.85);
    }

    double nvls_bus_bandwidth() const {
        const Paths& paths = search.nvls;
        const double within = paths.within * ceilings().nvls_efficiency * (paths.count - 1) /
                              paths.count * (is_allreduce() ? 2 : (gpus() - 1) / gpus());
        if (algorithm == Algorithm::nvls) {
            return paths.count * std::min(within, paths.between);
        }
        return paths.count * std::min({within, paths.between * (shape.nodes == 2 ? 2 : 1),
                                       at_this_scale(ceilings().nvls_tree)});
    }

    double direct_bus_bandwidth() const {
        const Paths& paths = search.collnet_direct;
        const double sharing = (gpus() / paths.count + 1) / 2;
        const bool is_ampere = system.options.generation == Generation::ampere;
        return paths.count * paths.within / sharing * (is_ampere ? 1 : 0.85);
    }

    double bandwidth() const {
        switch (algorithm) {
        case Algorithm::ring:
            return ring_bus_bandwidth() * shape.ranks / steps();
        case Algorithm::tree:
            return tree_bus_bandwidth() / 2;
        case Algorithm::collnet_direct:
            return direct_bus_bandwidth() / 2;
        case Algorithm::collnet_chain:
            return search.collnet_chain.count * search.collnet_chain.within / 2;
        case Algorithm::pat:
            return total_of(search.tree) * 0.75;
        default:
            return nvls_bus_bandwidth() * (is_allreduce() ? shape.ranks / steps() : 1);
        }
    }

    double ring_latency(double near, double far) const {
        if (has_root(collective)) {
            return shape.nodes == 1 ? near : steps() * latencies_of(algorithm, protocol).far;
        }
        // Between nodes, each step also costs the proxy a post.
        const double post = (system.options.processor == Processor::amd ? 2 : 1) *
                            (protocol == Protocol::simple ? 3 : 1);
        const double far_steps = (is_allreduce() ? 2 : 1) * (shape.nodes - 1);
        return (steps() - far_steps) * std::max(near, shape.nodes > 1 ? post : 0) + far_steps * far;
    }

    double latency() const {
        auto [base, near, far] = latencies_of(algorithm, protocol);
        far = shape.ranks == shape.nodes ? latencies_of(Algorithm::tree, protocol).far : far;
        const double others = shape.ranks / shape.nodes - 1;  // NOLINT(bugprone-integer-division)
        const double depth = std::bit_width(shape.nodes) - 1;
        switch (algorithm) {
        case Algorithm::ring:
            return base + ring_latency(near, far);
        case Algorithm::tree:
            return base + 2 * (others * near + depth * far);
        case Algorithm::collnet_direct:
            return 2 * (near + others * 0.4) + far;
        case Algorithm::collnet_chain:
            return 2 * others * near + far;
        case Algorithm::nvls:
            return near + (shape.nodes > 1 ? far : 0);
        case Algorithm::nvls_tree:
            return near + 2 * depth * far;
        default:
            return base + depth * far / 3.5 + shape.ranks * 2.8;
        }
    }

    const System& system;
    const Shape& shape;
    const Search& search;
    Collective collective;
    Algorithm algorithm;
    Protocol protocol;
};

/// A channel is used only if each of its threads gets enough to do.
std::uint32_t most_channels(const Estimate& chosen, std::uint64_t bytes) {
    const Search& search = chosen.search;
    std::uint64_t least_bytes = 512 * 64;
    if (chosen.algorithm == Algorithm::nvls && chosen.shape.nodes > 1) {
        return std::min(search.nvls_channels, search.channels);
    }
    if (chosen.algorithm == Algorithm::nvls || chosen.algorithm == Algorithm::nvls_tree) {
        return search.nvls_channels;
    }
    if (chosen.algorithm == Algorithm::collnet_direct) {
        // NCCL lowers this threshold by stages as the channels get fewer. This is its middle.
        least_bytes = 640 * 128 * search.collnet_direct.count;
    } else if (chosen.algorithm == Algorithm::collnet_chain) {
        least_bytes = 640 * 512;
    } else if (chosen.protocol == Protocol::ll) {
        least_bytes = 512 * 8 * (chosen.algorithm == Algorithm::ring ? chosen.shape.ranks : 1);
    } else if (chosen.protocol == Protocol::ll128) {
        least_bytes = 640 * 8;
    }
    return static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(bytes / least_bytes, 1, search.channels));
}

}  // namespace

std::optional<Choice> tune(const System& system, const Shape& shape, const Search& search,
                           Collective collective, std::uint64_t bytes, bool heeds_algo) {
    const Variables& variables = system.options.variables;
    std::optional<Choice> best;
    double least = 0;
    for (std::size_t number = 0; number < kAlgorithmWords.size(); ++number) {
        const auto algorithm = static_cast<Algorithm>(number);
        for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
            const Estimate estimate{system, shape, search, collective, algorithm, protocol};
            if (!estimate.is_possible() || !variables.protocols.allows(collective, protocol) ||
                (heeds_algo && !variables.algorithms.allows(collective, algorithm))) {
                continue;
            }
            if (const double time = estimate.time_for(bytes); !best || time < least) {
                best = Choice{algorithm, protocol, most_channels(estimate, bytes)};
                least = time;
            }
        }
    }
    return best;
}

}  // namespace hcasim::traces::nccl
