// The all-reduces that go up a chain within each node, and come back down it. Between the nodes is
// one of two binary trees, or with CollNet the fabric's switches.

#include <bit>

#include "traces/libraries/nccl/algorithms.h"

namespace hcasim::traces::nccl {
namespace {

/// A deep tree needs many chunks to keep busy, so a short part gets short ones.
std::uint32_t tree_chunk(const Plan& plan, std::uint64_t bytes) {
    const Format format = plan.plain_format();
    const Shape& shape = plan.layout().shape;
    const double gpus = static_cast<double>(shape.ranks) / shape.nodes;
    std::uint32_t chunk = Line::of(format.protocol).data_in(format.slot_bytes);
    const auto halve_for = [&](double chunks, std::uint32_t floor) {
        while (chunk > floor && static_cast<double>(bytes) < chunks * chunk) {
            chunk /= 2;
        }
    };
    if (plan.choice().algorithm == Algorithm::collnet_chain) {
        chunk = std::min(chunk, 256U << 10);
        halve_for(64 * gpus, 128 << 10);
        halve_for(8 * gpus, 64 << 10);
        halve_for(gpus, 32 << 10);
    } else if (format.protocol == Protocol::ll128) {
        const double depth = std::bit_width(shape.nodes) + 0.1 * gpus;
        halve_for(64 * depth / gpus, 128 << 10);
        halve_for(16 * depth / gpus, 32 << 10);
    }
    return chunk;
}

struct Neighbours {
    std::vector<Port> up;
    std::vector<Port> down;
};

Neighbours neighbours_of(const Plan& plan, std::uint32_t rank, std::uint32_t channel) {
    const Layout& layout = plan.layout();
    const std::uint32_t entry = layout.entry_of(channel);
    const auto link = [&](std::uint32_t node, std::size_t turn) {
        const std::span<const std::uint32_t> ranks = layout.node(node);
        return Port{.number = ranks[(entry + turn) % ranks.size()]};
    };
    const auto [node, local] = layout.seat_of(rank);
    const std::size_t gpus = layout.node(node).size();
    const std::size_t turn = (local + gpus - entry) % gpus;

    Neighbours found;
    if (turn > 0) {
        found.up.push_back(link(node, turn - 1));
    }
    if (turn + 1 < gpus) {
        found.down.push_back(link(node, turn + 1));
    }
    if (plan.choice().algorithm == Algorithm::collnet_chain) {
        found.up.resize(1, {Port::Kind::collnet, entry});
        return found;
    }
    const auto host_of_child = [&](std::uint32_t side) -> std::size_t {
        return layout.search.is_tree_balanced && side == 0 ? 1 : 0;
    };
    const TreeLinks tree =
        TreeLinks::of(node, layout.shape.nodes, channel / layout.search.tree.count % 2 == 1);
    if (turn == 0 && tree.parent) {
        found.up.push_back(link(*tree.parent, host_of_child(tree.side)));
    }
    for (std::uint32_t side = 0; side < 2; ++side) {
        if (tree.children[side] && turn == host_of_child(side)) {
            found.down.push_back(link(*tree.children[side], 0));
        }
    }
    return found;
}

}  // namespace

Routines tree_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel) {
    const Plan::Part part = plan.part_of(channel);
    const std::uint32_t chunk = tree_chunk(plan, part.bytes);
    const auto make = [&](const Step& model, const std::vector<Port>& ins,
                          const std::vector<Port>& outs, double share) {
        Routine routine = stream(part, chunk, model);
        routine.format = plan.plain_format();
        routine.ins = ins;
        routine.outs = outs;
        routine.share = share;
        return routine;
    };
    const auto [up, down] = neighbours_of(plan, rank, channel);
    if (up.empty()) {
        return {make({.reads_input = true, .writes_output = true}, down, down, 1)};
    }
    // NCCL divides the threads so that the way up and the way down are about as fast.
    return {make({.reads_input = true}, down, up, 0.5),
            make({.writes_output = true}, up, down, 0.5)};
}

}  // namespace hcasim::traces::nccl
