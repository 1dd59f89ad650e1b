#pragma once

#include "traces/options/training.h"
#include "traces/training/model.h"
#include "traces/training/pipeline.h"

namespace hcasim::traces::training {

/// How a model is spread over the ranks. Ranks count along tp, then cp, then dp, and then pp. An
/// expert group is the first `ep` of the ranks along cp and dp.
struct Plan : TrainingOptions {
    /// Settles what `options` leave to auto, but for the recomputation. Throws InputError, with the
    /// arithmetic, if the plan does not divide the ranks, the batch or the model.
    Plan(const Model& model, const TrainingOptions& options, std::uint32_t own_ranks);

    /// The ranks that have the same weights, and those that have the same experts.
    std::uint32_t replicas() const { return dp * cp; }
    std::uint32_t expert_replicas() const { return dp * cp / ep; }
    /// The tokens of a microbatch in one tensor-parallel group.
    double own_tokens() const { return static_cast<double>(micro_batch) * *sequence / cp; }
    /// The first layer of the chunk at this place, or after the last chunk the number of layers.
    std::uint32_t first_layer_of(std::uint32_t place) const;

    std::uint32_t ranks;
    std::uint32_t layers;
    std::uint32_t dp = 1;
    Schedule schedule;

private:
    void divide_model(const Model& model) const;
    void divide_batch();
};

}  // namespace hcasim::traces::training
