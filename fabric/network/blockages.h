#pragma once

#include "fabric/network/network.h"

namespace hcasim::fabric {

/// Describes each port that holds packets it may not send, in one sentence a port.
std::vector<std::string> find_blockages(const Network& network);

/// Finds a cycle of ports, each waiting for a buffer that is held by packets queued at the next.
/// Returns names such as "leaf0:5 VL0", or nothing if there is no deadlock.
std::vector<std::string> find_deadlock(const Network& network);

}  // namespace hcasim::fabric
