// Joins NCCL's CollNet to the aggregation nodes of an InfiniBand fabric.
#pragma once

#include "testbenches/cluster.h"
#include "traces/player/job.h"

namespace hcasim::bench {

/// Whether this run's switches can reduce.
bool has_sharp(const Config& config);

/// Throws InputError if the job uses SHARP in a run that may lose packets.
void check_sharp(const traces::Job& job, const Config& config);

/// Has the aggregation manager build a tree for each CollNet group, and tells the jobs of it.
void set_up_sharp(std::span<traces::Job* const> jobs, Cluster& cluster);

}  // namespace hcasim::bench
