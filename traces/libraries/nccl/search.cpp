// The figures are those of NCCL 2.29.7, in src/graph/{search,connect,paths}.cc and topo.h.

#include "traces/libraries/nccl/search.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hcasim::traces::nccl {
namespace {

constexpr std::uint32_t kMostPaths = 16;
constexpr std::uint32_t kMostNvlsHeads = 32;
constexpr std::uint32_t kMostDirectHeads = 8;

/// The speeds that the search tries, the highest first.
const std::vector<double>& speeds_of(Generation generation, bool spans_nodes) {
    static const std::array<std::vector<double>, 3> kWithin{
        {{40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3},
         {60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3},
         {90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18}}};
    static const std::array<std::vector<double>, 3> kBetween{
        {{48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2},
         {48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2},
         {96, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2}}};
    return (spans_nodes ? kBetween : kWithin)[static_cast<std::size_t>(generation)];
}

class Searcher {
public:
    Searcher(const System& system, const Shape& shape)
        : m_system(system), m_shape(shape), m_generation(system.options.generation) {
        // The search counts a link of 25, 25 and 50 GB/s as 20, 20.6 and 40.1.
        constexpr std::array kShares{0.8, 0.824, 0.802};
        m_nvlink = system.scale_up_gbs * kShares[static_cast<std::size_t>(m_generation)];
    }

    Paths ring() const {
        Paths paths = spans_nodes() ? across_nodes() : within_a_node();
        // A fast path is split in two, unless a recent GPU has many already.
        const bool has_enough =
            m_generation != Generation::ampere && paths.between < 50 && paths.count > 4;
        if (paths.between >= 25 && !has_enough) {
            paths = {2 * paths.count, paths.within / 2, paths.between / 2};
        }
        return paths;
    }

    /// As the ring, but as fast within a node as the links allow.
    Paths tree(const Paths& ring) const {
        const double within = fastest(std::min(2 * ring.between, chain_budget() / ring.count));
        return {ring.count, spans_nodes() ? std::max(within, ring.within) : ring.within,
                ring.between};
    }

    Paths nvls() const {
        if (!m_system.has_nvls || m_system.options.variables.nvls == 0 || m_shape.least_gpus <= 2) {
            return {};
        }
        const std::uint32_t heads =
            std::min(spans_nodes() ? m_shape.adapters : m_shape.least_gpus, kMostNvlsHeads);
        // Each head loads every GPU's link, and its own once more.
        const double within = fastest(m_nvlink / (heads + 1));
        const double between = spans_nodes() ? m_system.adapter_gbs : 2 * within;
        return {heads, within, fastest(between)};
    }

    Paths collnet_direct(const Paths& tree) const {
        if (m_shape.least_gpus == 1 || m_shape.most_gpus > kMostDirectHeads) {
            return {};
        }
        const double between = fastest(m_system.adapter_gbs);
        const double within = tree.within * tree.count / m_shape.adapters;
        return {m_shape.adapters, std::min(within, between), between};
    }

private:
    bool spans_nodes() const { return m_shape.nodes > 1; }

    double fastest(double limit) const {
        // The budgets are products of decimal fractions.
        constexpr double kRounding = 1.0001;
        const std::vector<double>& speeds = speeds_of(m_generation, spans_nodes());
        const auto found =
            std::ranges::find_if(speeds, [=](double speed) { return speed <= limit * kRounding; });
        return found == speeds.end() ? speeds.back() : *found;
    }

    static std::uint32_t paths_in(double budget, double speed) {
        return static_cast<std::uint32_t>(std::clamp<double>(budget / speed + 1e-3, 1, kMostPaths));
    }

    /// A path that passes through a node leaves one of its GPUs' links out.
    double chain_budget() const {
        const double gpus = m_shape.least_gpus;
        return gpus > 1 ? m_nvlink * gpus / (gpus - 1) : HUGE_VAL;
    }

    Paths within_a_node() const {
        const double speed = fastest(m_nvlink);
        return {paths_in(m_nvlink, speed), speed, speed};
    }

    Paths across_nodes() const {
        const double full = fastest(m_system.adapter_gbs);
        const std::uint32_t count =
            std::min(m_shape.adapters * paths_in(m_system.adapter_gbs, full), kMostPaths);
        const double speed = fastest(std::min(full, chain_budget() / count));
        return {count, speed, speed};
    }

    const System& m_system;
    const Shape& m_shape;
    Generation m_generation;
    double m_nvlink = 0;
};

std::uint32_t channels_per_peer(const System& system, const Shape& shape, std::uint32_t channels) {
    constexpr double kGbsPerChannel = 14;
    constexpr std::uint32_t kPeersPerChannel = 8;
    if (shape.nodes == 1) {
        return channels;
    }
    if (const std::optional<std::uint32_t> given = system.options.variables.channels_per_net_peer) {
        return std::min(std::bit_ceil(*given), channels);
    }
    std::uint32_t count =
        std::bit_ceil(static_cast<std::uint32_t>(std::ceil(system.adapter_gbs / kGbsPerChannel)));
    while (count > 1 && count * divide_up(shape.ranks, kPeersPerChannel) > channels) {
        count /= 2;
    }
    return count;
}

}  // namespace

Search::Search(const System& system, const Shape& shape) {
    const Variables& variables = system.options.variables;
    const Generation generation = system.options.generation;
    const Searcher searcher(system, shape);
    ring = searcher.ring();
    tree = searcher.tree(ring);
    nvls = searcher.nvls();
    // Later GPUs have a PCIe switch each, so no second GPU is as near to the first one's adapter.
    is_tree_balanced = generation == Generation::ampere && shape.least_gpus > 1;

    channels = 2 * ring.count;
    if (system.has_sharp && variables.collnet != 0 && shape.nodes > 1) {
        collnet_chain = tree;
        collnet_direct = searcher.collnet_direct(tree);
        channels += tree.within > tree.between && shape.least_gpus > 1 ? channels / 2 : 0;
    }
    if (generation != Generation::ampere && shape.nodes > 1 && ring.within > 45 && channels < 16) {
        channels *= 2;
    }
    channels = std::max(std::min(channels, variables.most_channels), variables.least_channels);

    const std::uint32_t on_blackwell = shape.nodes > 1 ? 32 : 24;
    nvls_channels =
        variables.nvls_channels.value_or(generation == Generation::blackwell ? on_blackwell : 16);
    p2p_channels = std::bit_ceil(channels);
    p2p_channels_per_peer = channels_per_peer(system, shape, p2p_channels);
}

}  // namespace hcasim::traces::nccl
