#pragma once

#include "fabric/network/network.h"

namespace hcasim::fabric {

/// A sentence for each port that holds packets it may not send.
std::vector<std::string> find_blockages(const Network& network);

/// Ports of which each waits for a buffer that is held by packets queued at the next, and the last
/// for the first, such as "leaf0:5 VL0". Empty if there are none.
std::vector<std::string> find_deadlock(const Network& network);

}  // namespace hcasim::fabric
