#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

// Each throws InputError.
Reading read_aicb(Source& source);

}  // namespace hcasim::traces
