#include "traces/libraries/nccl/algorithms.h"

namespace hcasim::traces::nccl {
namespace {

/// One member's view of a channel's ring.
struct RingSeat {
    /// The offset of the block of the member that is so many places before this one.
    std::uint64_t block_before(std::uint32_t places) const {
        const std::uint32_t rank = layout->ring_rank_at(channel, position + ranks - places % ranks);
        return layout->index_of(rank) * block_bytes;
    }

    const Layout* layout;
    std::uint32_t channel;
    std::uint32_t ranks;
    std::uint32_t position;
    std::uint64_t block_bytes;
};

/// A loop's first step only sends, and its last only receives.
Step ring_step(const Extent& extent, std::uint32_t number, std::uint32_t steps) {
    return {extent, number > 0 ? Step::kAllPorts : 0, number + 1 < steps ? Step::kAllPorts : 0};
}

/// A loop has a chunk for each member, and the last loop's chunks are shorter.
Routine allreduce_ring(const RingSeat& seat, const Plan::Part& part, std::uint32_t chunk) {
    const std::uint32_t ranks = seat.ranks;
    const std::uint64_t loop_bytes = std::uint64_t{chunk} * ranks;
    const std::uint32_t steps = 2 * ranks - 1;
    Routine routine{.loops = divide_up(part.bytes, loop_bytes), .steps = steps, .is_ring = true};
    routine.step = [=, position = seat.position](std::uint64_t loop, std::uint32_t number) {
        const std::uint64_t left = part.bytes - loop * loop_bytes;
        const std::uint64_t own =
            std::min<std::uint64_t>(chunk, round_up(divide_up(left, ranks), 16));
        const std::uint32_t which = (position + 2 * ranks - 1 - number) % ranks;
        Step step = ring_step(part.piece(loop * loop_bytes + which * own, own), number, steps);
        step.reads_input = number < ranks;
        step.writes_output = number + 1 >= ranks;
        return step;
    };
    return routine;
}

Routine block_ring(const RingSeat& seat, const Plan::Part& part, std::uint32_t chunk,
                   bool gathers) {
    Routine routine{.loops = divide_up(part.bytes, chunk), .steps = seat.ranks, .is_ring = true};
    routine.step = [=](std::uint64_t loop, std::uint32_t number) {
        Step step = ring_step(part.piece(loop * chunk, chunk), number, seat.ranks);
        step.extent.offset += seat.block_before(gathers ? number : number + 1);
        step.reads_input = !gathers || number == 0;
        step.writes_output = gathers || number + 1 == seat.ranks;
        return step;
    };
    return routine;
}

/// Along the ring: from the root for a broadcast, and to it for a reduction.
Routine chain(const Plan& plan, const RingSeat& seat, std::uint32_t chunk) {
    const bool reduces = plan.collective() == Collective::reduce;
    const std::uint32_t first =
        seat.layout->ring_position_of(seat.channel, plan.root()) + (reduces ? 1 : 0);
    const std::uint32_t place = (seat.position + seat.ranks - first) % seat.ranks;
    Step model = ring_step({}, place, seat.ranks);
    model.reads_input = reduces || place == 0;
    model.writes_output = !reduces || place + 1 == seat.ranks;
    return stream(plan.part_of(seat.channel), chunk, model);
}

}  // namespace

Routines ring_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel) {
    const Layout& layout = plan.layout();
    const RingSeat seat{&layout, channel, layout.shape.ranks,
                        layout.ring_position_of(channel, rank), plan.block_bytes()};
    const bool is_chain = has_root(plan.collective());
    Format format = plan.plain_format();
    if (format.protocol == Protocol::simple && !is_chain) {
        // A chunk fills half the buffer, and goes as two slices.
        format = {Protocol::simple, 2 * format.slot_bytes, 2, kSteps / 2};
    }
    const std::uint32_t chunk =
        Line::of(format.protocol).data_in(format.slot_bytes) * format.slices;

    Routine routine;
    if (is_chain) {
        routine = chain(plan, seat, chunk);
    } else if (plan.collective() == Collective::allreduce) {
        routine = allreduce_ring(seat, plan.part_of(channel), chunk);
    } else {
        routine = block_ring(seat, plan.part_of(channel), chunk,
                             plan.collective() == Collective::allgather);
    }
    routine.format = format;
    if (!is_chain || routine.at(0).ins != 0) {
        routine.ins = {{.number = layout.ring_rank_at(channel, seat.position + seat.ranks - 1)}};
    }
    if (!is_chain || routine.at(0).outs != 0) {
        routine.outs = {{.number = layout.ring_rank_at(channel, seat.position + 1)}};
    }
    return {routine};
}

}  // namespace hcasim::traces::nccl
