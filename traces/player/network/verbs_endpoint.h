#pragma once

#include <unordered_map>

#include "models/base/ring.h"
#include "traces/player/network/endpoint.h"

namespace hcasim::traces {

/// A rank's verbs resources: one CQ, one shared receive queue, and its QPs. QP numbers follow from
/// the peer's host, so that no table has to be exchanged.
class VerbsEndpoint final : public Endpoint {
public:
    VerbsEndpoint(host::Driver& driver, std::uint32_t host, const PlayerSettings& settings);

    host::Task<> open(host::ProtectionDomain pd, const RankConnections& plan) override;
    void post(Connection connection, const Post& request) override;
    std::optional<hca_cqe> poll() override;
    void repost(const hca_cqe& receive) override;
    std::uint64_t buffer_of(const hca_cqe& receive) const override;
    host::Signal& arrival() override { return m_cq->arrival(); }

private:
    struct Link {
        host::QueuePair* qp = nullptr;
        Ring<Post> backlog;
    };

    host::Task<> open_receive_queue(host::ProtectionDomain pd);
    std::uint32_t qp_number(Connection connection) const;
    void report(const Link& link) const;
    void post_receive(std::uint64_t slot);
    void submit(host::QueuePair& qp, const Post& request);

    host::Driver& m_driver;
    std::uint32_t m_host;
    const PlayerSettings& m_settings;
    host::CompletionQueue* m_cq = nullptr;
    host::SharedReceiveQueue* m_srq = nullptr;
    host::MemoryRegion m_receive_buffers;
    std::uint32_t m_buffer_bytes;
    std::uint64_t m_staging;
    Resource m_send_queues;
    /// How many requests wait for room, over all the send queues.
    std::uint64_t m_backlog = 0;
    /// Each connection's QP and backlog, by QP number.
    std::unordered_map<std::uint32_t, Link> m_links;
};

}  // namespace hcasim::traces
