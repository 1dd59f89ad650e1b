#pragma once

#include "traces/training/kernels.h"

namespace hcasim::traces::training {

/// A kind of parallelism that exchanges activations.
enum class Axis : std::uint8_t { tp, cp, ep };

/// A collective among the ranks along one axis.
struct Exchange {
    enum class Timing : std::uint8_t { blocking, with_next, with_previous };
    /// For an all-to-all: which way the tokens go, if experts are loaded unevenly.
    enum class Flow : std::uint8_t { to_experts, from_experts };

    Axis axis = Axis::tp;
    Collective collective = Collective::allreduce;
    double bytes = 0;
    /// Whether it runs beside a computation.
    Timing timing = Timing::blocking;
    Flow flow = Flow::to_experts;
};

/// An exchange, or else a computation.
struct Work {
    double seconds = 0;
    std::optional<Exchange> exchange;
};

/// One GPU's part in the embedding, a layer, or the output with its loss, for one microbatch.
struct Block {
    std::vector<Work> forward;
    /// With whatever is recomputed.
    std::vector<Work> backward;
    double weights = 0;
    double expert_weights = 0;
    /// The activations that wait for the backward pass, and those that only last while it runs.
    double kept_bytes = 0;
    double working_bytes = 0;
    /// The tokens that each member of an expert group gets, over the mean. Empty if all get that.
    std::vector<double> loads;
};

/// The blocks of one chunk of a stage, for the rank at `position` in its expert group.
std::vector<Block> blocks_of(const Model& model, const Plan& plan, std::uint32_t place,
                             std::uint32_t position, std::uint64_t seed);

}  // namespace hcasim::traces::training
