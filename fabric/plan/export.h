#pragma once

#include "fabric/plan/plan.h"

namespace hcasim::fabric {

// Both exports list the cables that work at the start, at the plan's rates.

/// The topology in ibnetdiscover's default format, which ibsim loads too.
std::string as_ibnetdiscover(const Plan& plan);
std::string as_graphviz(const Plan& plan);

}  // namespace hcasim::fabric
