#pragma once

#include <set>
#include <vector>

#include "traces/libraries/mpi/schedule.h"
#include "traces/options/options.h"

namespace hcasim::traces {

struct Whereabouts;

/// The kinds of traffic to a peer. Each has its own QP, so that a short message never waits behind
/// a long one.
enum class Channel : std::uint8_t {
    /// Eager messages and the rendezvous protocol's control messages, in order.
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
    /// Each traffic class has QPs of its own.
    std::uint8_t traffic_class = 0;

    auto operator<=>(const Connection&) const = default;
};

/// The connections that one rank must open before the run.
struct RankConnections {
    std::set<Connection> connections;
    bool receives_messages = false;
};

/// Which of a graph's operations go through the MPI library. Flows always do.
struct Carried {
    bool collectives = true;
    bool messages = true;
};

/// The connections that the MPI library needs, for each rank. Their peers are host numbers, not
/// ranks. Throws InputError if there are too many.
std::vector<RankConnections> plan_connections(const Graph& graph, const PlayerOptions& options,
                                              Scheduler& scheduler, const Whereabouts& whereabouts,
                                              Carried carried);

}  // namespace hcasim::traces
