#pragma once

#include "fabric/checks/finding.h"
#include "fabric/network/network.h"

namespace hcasim::fabric {

/// What PFC has done to a run so far: head-of-line blocking, pause storms, and what the watchdog
/// did.
std::vector<Finding> find_symptoms(const Network& network);

}  // namespace hcasim::fabric
