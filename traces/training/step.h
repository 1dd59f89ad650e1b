#pragma once

#include "traces/graph/graph.h"
#include "traces/options/training.h"
#include "traces/training/model.h"

namespace hcasim::traces::training {

/// The graph of so many steps of a model's training. Throws InputError.
Graph graph_of(const Model& model, const TrainingOptions& options, std::uint32_t ranks,
               std::uint32_t steps, std::uint64_t seed);

}  // namespace hcasim::traces::training
