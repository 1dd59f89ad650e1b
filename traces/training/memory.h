#pragma once

#include "traces/training/plan.h"

namespace hcasim::traces::training {

/// The bytes in a GPU's memory at their peak. Libraries' buffers and fragments are not counted.
struct Footprint {
    double total() const { return weights + gradients + optimizer + activations; }

    double weights = 0;
    double gradients = 0;
    double optimizer = 0;
    double activations = 0;
};

/// That of the fullest GPU, with experts loaded evenly.
Footprint footprint_of(const Model& model, const Plan& plan);

/// Settles the recomputation. Throws InputError, with the arithmetic, if the plan does not fit.
void fit_in_memory(const Model& model, Plan& plan);

}  // namespace hcasim::traces::training
