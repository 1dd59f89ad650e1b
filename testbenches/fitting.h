#pragma once

#include "fabric/checks/finding.h"
#include "testbenches/workload.h"

namespace hcasim::bench {

/// Fills in the topology if the configuration leaves it open, and returns the warnings that `check`
/// would give. Throws InputError if the fabric cannot be built, or cannot carry the workload.
std::vector<fabric::Finding> fit_fabric(Config& config, Workload& workload);

}  // namespace hcasim::bench
