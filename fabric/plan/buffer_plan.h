#pragma once

#include <vector>

#include "models/link/pfc.h"

namespace hcasim::fabric {

class Plan;

/// The buffer thresholds of one switch port. Each of the port's priorities has the same ones.
struct PortBuffer {
    std::uint32_t reserve = 0;
    std::uint32_t headroom = 0;
    std::uint32_t xon_offset = 0;
    float alpha = 1;
    // Lengths of an egress queue, in bytes, at which ECN marking and trimming act.
    std::uint32_t kmin = 0;
    std::uint32_t trim_above = 0;
    std::uint32_t kmax = 0;
    /// The headroom that the port's cable calls for, which `headroom` may fall short of.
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
    /// The size of a separate pool for the lossy priorities, or 0 if they use `pool` too.
    std::uint64_t lossy_pool = 0;
    /// A static pause threshold for every port and priority, or 0 if the thresholds are dynamic.
    std::uint32_t fixed = 0;
    double lossy_alpha = 1;
    std::vector<PortBuffer> ports;

    /// The bytes that a port holds when it sends a pause, if no other port holds any.
    std::uint64_t pause_threshold(std::uint32_t port) const;
    /// The smallest buffer size in which all the headrooms fit.
    std::uint64_t size_needed() const;
};

/// The default ecn.kmin and ecn.kmax for a port of this rate and pause threshold.
std::pair<std::uint64_t, std::uint64_t> usual_marking(Rate rate, std::uint64_t pause_threshold);

/// Shares out the buffer of switch `node`. Throws InputError if nothing is left for the pool.
BufferPlan plan_buffer(const Plan& plan, std::uint32_t node);

}  // namespace hcasim::fabric
