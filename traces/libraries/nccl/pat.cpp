// Parallel aggregated trees. Each block spreads from its owner along a binomial tree, or is summed
// towards it, and the blocks that cross one connection in a round share slices.

#include <algorithm>
#include <bit>

#include "traces/libraries/nccl/algorithms.h"

namespace hcasim::traces::nccl {
namespace {

/// Sends run so far ahead of receives, which leaves the peer's buffer room to spare.
constexpr std::uint32_t kSendsAhead = kSteps / 2;

/// Builds the steps of one loop. Their extents give only the blocks.
struct PatLoop {
    /// The blocks of the members that are `first`, `first + apart` and so on before this one.
    Extent blocks(std::uint32_t first, std::uint32_t count, std::uint32_t apart) const {
        return {(index + ranks - first) % ranks * block_bytes, 0, count,
                (ranks - apart % ranks) * block_bytes};
    }

    /// In an all-gather a member passes on what it has to the member `distance` after it. A
    /// reduce-scatter is the same in reverse.
    void add_round(std::uint32_t port) {
        const std::uint32_t distance = 1U << port;
        const std::uint32_t apart = 2 * distance;
        const auto count = static_cast<std::uint32_t>(divide_up(ranks - distance, apart));
        const auto slices = static_cast<std::uint32_t>(divide_up(count, blocks_per_slice));
        const auto slice = [&](std::uint32_t number, bool is_further) {
            const std::uint32_t first = number * blocks_per_slice;
            return blocks(first * apart + (is_further ? distance : 0),
                          std::min(blocks_per_slice, count - first), apart);
        };
        for (std::uint32_t turn = 0; turn < slices + kSendsAhead - 1; ++turn) {
            if (turn < slices) {
                steps.push_back({.extent = slice(turn, !gathers),
                                 .ins = 0,
                                 .outs = distance,
                                 .reads_input = !gathers,
                                 .recalls = gathers || port > 0});
            }
            if (turn + 1 >= kSendsAhead) {
                steps.push_back({.extent = slice(turn + 1 - kSendsAhead, gathers),
                                 .ins = distance,
                                 .outs = 0,
                                 .writes_output = gathers,
                                 .keeps = true});
            }
        }
    }

    void build(std::uint32_t rounds) {
        const Step own{blocks(0, 1, 0), 0, 0, true, true, !gathers, gathers};
        if (gathers) {
            steps.push_back(own);
        }
        for (std::uint32_t round = 0; round < rounds; ++round) {
            add_round(gathers ? rounds - 1 - round : round);
        }
        if (!gathers) {
            steps.push_back(own);
        }
    }

    std::uint32_t ranks;
    std::uint32_t index;
    std::uint64_t block_bytes;
    std::uint32_t blocks_per_slice;
    bool gathers;
    std::vector<Step> steps;
};

}  // namespace

Routines pat_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel) {
    constexpr std::uint32_t kLeastChunk = 64 << 10;
    const Layout& layout = plan.layout();
    const std::uint32_t ranks = layout.shape.ranks;
    const bool gathers = plan.collective() == Collective::allgather;
    const Plan::Part part = plan.part_of(channel);
    const Format format = plan.plain_format();
    std::uint32_t chunk = format.slot_bytes;
    while (chunk > kLeastChunk && std::uint64_t{chunk} * (gathers ? 32 : 16) > part.bytes * ranks) {
        chunk /= 2;
    }

    const std::uint32_t index = layout.index_of(rank);
    const std::uint32_t rounds = std::bit_width(ranks - 1);
    PatLoop loop{ranks, index, plan.block_bytes(), format.slot_bytes / part.piece(0, chunk).bytes,
                 gathers};
    loop.build(rounds);
    Routine routine{.format = format,
                    .loops = divide_up(part.bytes, chunk),
                    .steps = static_cast<std::uint32_t>(loop.steps.size())};
    for (std::uint32_t port = 0; port < rounds; ++port) {
        const Port after{.number = layout.rank_at(index + (1U << port))};
        const Port before{.number = layout.rank_at(index + ranks - (1U << port))};
        routine.outs.push_back(gathers ? after : before);
        routine.ins.push_back(gathers ? before : after);
    }
    routine.step = [=, steps = std::move(loop.steps)](std::uint64_t pass, std::uint32_t number) {
        const Extent piece = part.piece(pass * chunk, chunk);
        Step step = steps[number];
        step.extent.offset += piece.offset;
        step.extent.bytes = piece.bytes;
        return step;
    };
    return {routine};
}

}  // namespace hcasim::traces::nccl
