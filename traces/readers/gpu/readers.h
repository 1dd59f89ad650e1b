#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

// Each throws InputError.
Reading read_chakra(Source& source);
Reading read_kineto(Source& source);

}  // namespace hcasim::traces
