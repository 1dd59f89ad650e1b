#pragma once

#include <array>
#include <optional>

#include "host_if/payload.h"
#include "traces/player/network/connections.h"
#include "traces/player/network/settings.h"

namespace hcasim::traces {

/// The transport that carries a rank's messages. Its interface is work requests and completions,
/// even over TCP.
class Endpoint : Pinned {
public:
    static constexpr std::uint32_t kInlineBytes = 32;

    /// A signalled work request with one local buffer, or with inline data.
    struct Post {
        std::uint64_t id = 0;
        hca_send_opcode opcode = HCA_WR_SEND;
        std::uint64_t address = 0;
        std::uint32_t length = 0;
        std::uint64_t remote_address = 0;
        std::uint32_t immediate = 0;
        std::optional<std::array<std::byte, kInlineBytes>> inline_data;
    };

    Endpoint(host::Driver& driver, bool carries_bytes) : m_payload(driver, carries_bytes) {}
    virtual ~Endpoint() = default;

    /// Makes the connections. The adapter is open, and payload() is registered in `pd`.
    virtual host::Task<> open(host::ProtectionDomain pd, const RankConnections& plan) = 0;

    /// Posts a request. If there is no room for it yet, it waits in the endpoint for its turn.
    virtual void post(Connection connection, const Post& request) = 0;
    /// Takes a completion, if there is one. peer_of() works on a failed one as on a receive. After
    /// a receive, call repost().
    virtual std::optional<hca_cqe> poll() = 0;
    virtual void repost(const hca_cqe& receive) = 0;
    virtual std::uint64_t buffer_of(const hca_cqe& receive) const = 0;
    virtual host::Signal& arrival() = 0;
    virtual host::tcp::Counters tcp_counters() const { return {}; }

    static std::uint32_t peer_of(const hca_cqe& receive) { return receive.source_address; }
    host::PayloadSpace& payload() { return m_payload; }
    const host::PayloadSpace& payload() const { return m_payload; }

private:
    host::PayloadSpace m_payload;
};

}  // namespace hcasim::traces
