#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

// The readers of Chakra traces and PyTorch profiles. Each throws InputError.
Reading read_chakra(Source& source);
Reading read_kineto(Source& source);

}  // namespace hcasim::traces
