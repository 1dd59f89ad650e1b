#include "traces/libraries/nccl/routine.h"

#include <algorithm>

namespace hcasim::traces::nccl {

/// A short step is still cut evenly, unless that would make its slices tiny.
Step Format::slice_of(Step step, std::uint32_t number) const {
    if (slices > 1) {
        Extent& extent = step.extent;
        const auto even = static_cast<std::uint32_t>(round_up(divide_up(extent.bytes, slices), 16));
        const std::uint32_t longest = std::max(even, slot_bytes / 32);
        const std::uint32_t before = std::min(number * longest, extent.bytes);
        extent.offset += before;
        extent.bytes = std::min(longest, extent.bytes - before);
    }
    return step;
}

std::uint64_t Routine::slices_before(std::uint64_t position, std::size_t port) const {
    std::uint64_t count = 0;
    for (std::uint32_t number = 0; number < steps; ++number) {
        if (step(0, number).receives_from(port)) {
            count += position / steps + (number < position % steps ? 1 : 0);
        }
    }
    return count * format.slices;
}

}  // namespace hcasim::traces::nccl
