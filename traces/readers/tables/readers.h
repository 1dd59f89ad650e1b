#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

// Reads an AICB workload. Throws InputError.
Reading read_aicb(Source& source);

}  // namespace hcasim::traces
