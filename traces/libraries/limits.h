#pragma once

#include "models/base/error.h"
#include "models/base/units.h"

namespace hcasim::traces {

/// Throws InputError if a job's QPs would take more than about 12 GiB of contexts and rings.
inline void check_queue_pairs(std::uint64_t count) {
    constexpr std::uint64_t kMostQueuePairs = 4'500'000;
    if (count > kMostQueuePairs) {
        throw InputError("the workload needs more than " + with_commas(kMostQueuePairs) +
                         " QPs in all, which is the limit");
    }
}

}  // namespace hcasim::traces
