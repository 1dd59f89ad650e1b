#pragma once

#include <set>

#include "fabric/plan.h"

namespace hcasim::fabric {

struct Finding {
    /// Else a warning.
    bool is_error = true;
    /// Such as `credit_loop`.
    std::string kind;
    std::string message;
};

/// What the workload asks of the fabric.
struct Usage {
    /// The first so many hosts.
    std::uint32_t hosts = 0;
    std::set<std::uint32_t> service_levels{0};
    std::uint16_t pkey = 0xFFFF;
    /// The smallest of an adapter's.
    Bytes receive_buffer = Bytes::kib(256);
};

/// Misconfiguration, found without simulating. Unless `thorough`, it takes routes on trust that
/// cannot be wrong, and leaves out those that follow a failure.
std::vector<Finding> check(const Plan& plan, const Usage& usage, bool thorough);

}  // namespace hcasim::fabric
