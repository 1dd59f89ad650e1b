#pragma once

#include "testbenches/results/job_result.h"

namespace hcasim::bench {

/// A finished training job's time, in the terms of whoever pays for it.
nlohmann::ordered_json training_json(const JobResult& job);

}  // namespace hcasim::bench
