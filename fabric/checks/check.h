#pragma once

#include <set>

#include "fabric/checks/finding.h"
#include "fabric/plan/plan.h"

namespace hcasim::fabric {

/// What the workload asks of the fabric.
struct Usage {
    /// The workload runs on hosts 0 to `hosts` - 1.
    std::uint32_t hosts = 0;
    /// The DSCP and PCP of each RDMA traffic class. On InfiniBand, the PCP stands for the SL.
    std::set<link::Marking> markings{{}};
    std::uint16_t pkey = 0xFFFF;
    /// The smallest receive buffer of any adapter.
    Bytes receive_buffer = Bytes::kib(256);
    /// The transport's local ACK timeout. Empty if no such timer runs.
    std::optional<Time> ack_timeout;
    /// Whether the transport recovers by selective repeat, and so tolerates reordering.
    bool selective = false;
};

/// Finds misconfiguration without simulating. Unless `thorough`, it skips routes that are correct
/// by construction, and the routes that follow a failure.
std::vector<Finding> check(const Plan& plan, const Usage& usage, bool thorough);

}  // namespace hcasim::fabric
