#pragma once

#include <set>
#include <vector>

#include "traces/libraries/mpi/schedule.h"
#include "traces/options/options.h"

namespace hcasim::traces {

struct Whereabouts;

/// Each has a QP of its own, so that a short message never waits behind a long one.
enum class Channel : std::uint8_t {
    /// Eager messages and the rendezvous protocol's own, in order.
    control,
    /// RDMA WRITEs. Further QPs for them have the numbers that follow.
    bulk,
};

inline Channel bulk_channel(std::uint32_t qp) {
    return static_cast<Channel>(static_cast<std::uint32_t>(Channel::bulk) + qp);
}

struct Connection {
    std::uint32_t peer = 0;
    Channel channel = Channel::control;

    auto operator<=>(const Connection&) const = default;
};

struct RankConnections {
    std::set<Connection> connections;
    bool receives_messages = false;
};

/// The connections that a workload uses, for each rank. Their peers are hosts. Throws InputError if
/// they are too many.
std::vector<RankConnections> plan_connections(const Graph& graph, const PlayerOptions& options,
                                              Scheduler& scheduler, const Whereabouts& whereabouts);

}  // namespace hcasim::traces
