#pragma once

#include <memory>
#include <unordered_map>

#include "traces/player/network/endpoint.h"
#include "traces/player/network/scale_up.h"

namespace hcasim::traces {

class Links;

/// Where a job's ranks are.
struct Whereabouts {
    std::uint32_t server_of(std::uint32_t rank) const { return hosts[rank] / per_server; }
    bool share_a_server(std::uint32_t first, std::uint32_t second) const {
        return per_server > 1 && server_of(first) == server_of(second);
    }

    /// The host of each rank.
    std::vector<std::uint32_t> hosts;
    std::uint32_t per_server = 1;
    std::unordered_map<std::uint32_t, std::uint32_t> ranks_by_host;
    /// Each rank's Links, once they exist. Null for the ranks of other partitions.
    std::vector<Links*> links;
    ScaleUpNetwork* scale_up = nullptr;
};

/// Routes a rank's messages: over the scale-up network within its server, and otherwise through its
/// adapter. Peers are ranks here, and hosts in the endpoint.
class Links : Pinned {
public:
    Links(host::Driver& driver, std::uint32_t rank, const PlayerSettings& settings,
          Whereabouts& whereabouts);

    Endpoint& endpoint() { return *m_endpoint; }
    const Endpoint& endpoint() const { return *m_endpoint; }
    std::uint32_t host_of(std::uint32_t rank) const { return m_whereabouts.hosts[rank]; }
    bool is_near(std::uint32_t rank) const { return m_whereabouts.share_a_server(m_rank, rank); }

    void post(Connection connection, const Endpoint::Post& request);
    /// Takes a completion from either network, and throws SimulationError if it is in error. After
    /// a receive, call repost() before the next poll.
    std::optional<hca_cqe> poll();
    void repost(const hca_cqe& receive);
    std::uint64_t buffer_of(const hca_cqe& receive) const;

private:
    void land(Links& sender, const Endpoint::Post& request);
    void complete(const hca_cqe& cqe);

    host::Driver& m_driver;
    std::uint32_t m_rank;
    bool m_carries_bytes;
    Whereabouts& m_whereabouts;
    std::unique_ptr<Endpoint> m_endpoint;
    Ring<hca_cqe> m_near_completions;
    bool m_last_was_near = false;
};

}  // namespace hcasim::traces
