#pragma once

#include <set>

#include "fabric/checks/finding.h"
#include "fabric/plan/plan.h"

namespace hcasim::fabric {

/// What the workload asks of the fabric.
struct Usage {
    /// The first so many hosts.
    std::uint32_t hosts = 0;
    /// Of its RDMA. On InfiniBand, the PCP stands for the SL.
    std::set<link::Marking> markings{{}};
    std::uint16_t pkey = 0xFFFF;
    /// The smallest of an adapter's.
    Bytes receive_buffer = Bytes::kib(256);
    /// Empty if there is none.
    std::optional<Time> ack_timeout;
    bool selective = false;
};

/// Misconfiguration, found without simulating. Unless `thorough`, it takes routes on trust that
/// cannot be wrong, and leaves out those that follow a failure.
std::vector<Finding> check(const Plan& plan, const Usage& usage, bool thorough);

}  // namespace hcasim::fabric
