#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

// Each throws InputError.
Reading read_liballprof(Source& source);
Reading read_nccl_log(Source& source);

}  // namespace hcasim::traces
