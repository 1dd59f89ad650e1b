#pragma once

#include <span>
#include <string>

#include "testbenches/cluster.h"

namespace hcasim::cli {

/// Sets the verbosity of the stages that each `--log STAGES[:LEVEL]` names, and sends their reports
/// to standard error. Throws InputError if one names no stage.
void start_logs(std::span<const std::string> requests, bench::Cluster& cluster);

}  // namespace hcasim::cli
