#pragma once

#include <vector>

#include "models/link/pfc.h"

namespace hcasim::fabric {

class Plan;

/// The same for each of a port's priorities.
struct PortBuffer {
    std::uint32_t reserve = 0;
    std::uint32_t headroom = 0;
    std::uint32_t xon_offset = 0;
    float alpha = 1;
    // Of its queues.
    std::uint32_t kmin = 0;
    std::uint32_t trim_above = 0;
    std::uint32_t kmax = 0;
    /// What its cable calls for, which `headroom` may fall short of.
    std::uint32_t headroom_needed = 0;
};

/// How an Ethernet switch's buffer is shared out.
struct BufferPlan {
    link::Cells cells;
    std::uint64_t size = 0;
    std::uint64_t reserves = 0;
    /// The sum of the ports' headrooms, for each priority that the workload pauses.
    std::uint64_t headrooms = 0;
    std::uint64_t headroom_pool = 0;
    std::uint64_t pool = 0;
    /// 0 if the lossy priorities use `pool` too.
    std::uint64_t lossy_pool = 0;
    /// 0 if the thresholds are dynamic.
    std::uint32_t fixed = 0;
    double lossy_alpha = 1;
    std::vector<PortBuffer> ports;

    /// What a port holds when it pauses, if no other holds anything.
    std::uint64_t pause_threshold(std::uint32_t port) const;
    /// The least size in which all the headrooms fit.
    std::uint64_t size_needed() const;
};

/// ecn.kmin and ecn.kmax, if neither is given.
std::pair<std::uint64_t, std::uint64_t> usual_marking(Rate rate, std::uint64_t pause_threshold);

/// Throws InputError if nothing is left for the pool.
BufferPlan plan_buffer(const Plan& plan, std::uint32_t node);

}  // namespace hcasim::fabric
