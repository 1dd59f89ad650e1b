#pragma once

#include <memory>

#include "testbenches/workload.h"

namespace hcasim::bench {

/// Makes a workload of real programs, one on each host. Throws InputError if they cannot be run.
std::unique_ptr<Workload> make_exec_workload(const host::programs::Options& options,
                                             host::programs::LineSink sink,
                                             std::function<bool()> interrupted);

}  // namespace hcasim::bench
