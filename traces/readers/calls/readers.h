#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

// The readers of logs of MPI and NCCL calls. Each throws InputError.
Reading read_liballprof(Source& source);
Reading read_nccl_log(Source& source);

}  // namespace hcasim::traces
