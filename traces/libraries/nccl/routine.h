// What the threads of a channel do, as a list of steps. NCCL calls a step a primitive.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "traces/libraries/nccl/protocol.h"

namespace hcasim::traces::nccl {

/// Where a routine receives from, or sends to.
struct Port {
    enum class Kind : std::uint8_t {
        /// One other rank.
        peer,
        /// From all the members of a node to its heads, which each add up a share.
        fan_in,
        /// From the heads to all the members.
        fan_out,
        /// From one head of each node to the fabric's switches, and their sum back.
        collnet,
    };

    Kind kind = Kind::peer;
    /// The other rank. For a fan, how many heads there are, and for CollNet, which head this is.
    std::uint32_t number = 0;
    /// Set if the scale-up network's switch adds or copies a fan's data.
    bool is_multicast = false;
};

/// Equal parts of the collective's buffer at equal distances. They wrap at the buffer's end.
struct Extent {
    std::uint64_t total() const { return std::uint64_t{bytes} * count; }

    std::uint64_t offset = 0;
    std::uint32_t bytes = 0;
    std::uint32_t count = 1;
    std::uint64_t stride = 0;
};

/// Adds up some sources, and stores the sum in some destinations.
struct Step {
    static constexpr std::uint32_t kAllPorts = ~0U;

    bool receives_from(std::size_t port) const { return (ins >> port & 1) != 0; }
    bool sends_to(std::size_t port) const { return (outs >> port & 1) != 0; }

    Extent extent;
    /// A bit for each of the routine's ports that it receives from, and for each that it sends to.
    std::uint32_t ins = kAllPorts;
    std::uint32_t outs = kAllPorts;
    bool reads_input = false;
    bool writes_output = false;
    /// Whether it adds in what earlier steps of the loop have kept, and whether it keeps its sum.
    bool recalls = false;
    bool keeps = false;
};

/// How a routine uses the buffers of its connections.
struct Format {
    /// The part of a step that goes as one message.
    Step slice_of(Step step, std::uint32_t number) const;

    Protocol protocol = Protocol::simple;
    /// The longest slice, with its flags.
    std::uint32_t slot_bytes = 0;
    /// The slices that a step has, and how many may be on their way at once.
    std::uint32_t slices = 1;
    std::uint32_t window = kSteps;
    /// The receives that NCCL posts as one, because one proxy sends them all.
    std::uint32_t group = 1;
};

/// The work of some of a channel's threads in one operation: loops that have the same steps.
struct Routine {
    std::uint64_t length() const { return loops * steps; }
    Step at(std::uint64_t position) const {
        return step(position / steps, static_cast<std::uint32_t>(position % steps));
    }
    /// How many slices come through a port in the steps before `position`.
    std::uint64_t slices_before(std::uint64_t position, std::size_t port) const;

    std::uint32_t channel = 0;
    /// A channel runs the routines of one batch at once, and its batches in order.
    std::uint32_t batch = 0;
    /// The routine's share of the channel's threads.
    double share = 1;
    Format format;
    std::vector<Port> ins;
    std::vector<Port> outs;
    std::uint64_t loops = 0;
    std::uint32_t steps = 1;
    std::function<Step(std::uint64_t loop, std::uint32_t step)> step;
    /// Routines that pass data to each other have the same strand, and the same loops and steps.
    std::uint64_t strand = 0;
    /// Set if every step but a loop's first and last is a receive and a send of the same size.
    bool is_ring = false;
};

}  // namespace hcasim::traces::nccl
