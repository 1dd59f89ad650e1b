#pragma once

#include "traces/player/nccl/device.h"

namespace hcasim::traces::nccl {

/// How a collective within one server goes when nothing else uses that server's links.
struct Rehearsal {
    /// Simulates it on a calendar and a server of its own. `leads` say how long before the last
    /// member each one starts.
    Rehearsal(const Runtime& runtime, const Plan& plan, std::span<const Time> leads);

    /// By member, from the start of the last.
    std::vector<Time> finishes;
    Histogram latency;
};

}  // namespace hcasim::traces::nccl
