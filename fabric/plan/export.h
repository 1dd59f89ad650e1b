#pragma once

#include "fabric/plan/plan.h"

namespace hcasim::fabric {

// Each has the cables that work at the start, with the plan's rates.

/// In ibnetdiscover's default form, which ibsim loads too.
std::string as_ibnetdiscover(const Plan& plan);
std::string as_graphviz(const Plan& plan);

}  // namespace hcasim::fabric
