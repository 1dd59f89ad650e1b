#pragma once

#include "fabric/checks/finding.h"
#include "testbenches/workload.h"

namespace hcasim::bench {

/// Fills in the topology if the configuration leaves it open. Throws InputError if the fabric that
/// it describes cannot be built, or cannot carry the workload. Gives what `check` would warn of.
std::vector<fabric::Finding> fit_fabric(Config& config, const Workload& workload);

}  // namespace hcasim::bench
