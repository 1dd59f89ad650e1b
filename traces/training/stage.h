#pragma once

#include "traces/training/blocks.h"

namespace hcasim::traces::training {

/// The program of a stage's ranks that are at `position` in their expert groups.
Program stage_program(const Model& model, const Plan& plan, std::uint32_t stage,
                      std::uint32_t position, std::uint32_t steps, std::uint64_t seed,
                      GraphBuilder& graph);

}  // namespace hcasim::traces::training
