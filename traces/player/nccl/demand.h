#pragma once

#include "traces/player/fast/crowd.h"
#include "traces/player/nccl/device.h"

namespace hcasim::traces::nccl {

/// What an operation asks of the fabric's links and the scale-up links, if it goes as fast as
/// the busiest of them and its channels allow. Nothing if some path is not known.
std::optional<std::vector<LinkUse>> demand_of(const Runtime& runtime, const Plan& plan);

/// Whether no member can finish before all have started, so that holding them until then is safe.
bool needs_all_members(const Plan& plan);

}  // namespace hcasim::traces::nccl
