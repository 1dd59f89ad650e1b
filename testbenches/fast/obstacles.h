#pragma once

#include "testbenches/fast/probe.h"
#include "traces/player/job.h"

namespace hcasim::bench {

/// Why no message of such a run can go as a flow. Null if there is no such reason. `probe` is
/// null if it has failed.
const char* obstacle_to_flows(const Config& config, const fabric::Plan& plan,
                              std::span<traces::Job* const> jobs, std::uint32_t hosts,
                              const AdapterProbe* probe);

}  // namespace hcasim::bench
