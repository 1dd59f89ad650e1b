#pragma once

#include "host_if/tcp/stack.h"
#include "traces/player/network/endpoint.h"

namespace hcasim::traces {

/// An endpoint with a TCP connection in place of each QP. A request is complete when it has been
/// acknowledged.
class TcpEndpoint final : public Endpoint, host::tcp::Listener {
public:
    TcpEndpoint(host::Driver& driver, const PlayerSettings& settings);

    host::Task<> open(host::ProtectionDomain pd, const RankConnections& plan) override;
    void post(Connection connection, const Post& request) override;
    std::optional<hca_cqe> poll() override;
    void repost(const hca_cqe& receive) override;
    std::uint64_t buffer_of(const hca_cqe& receive) const override { return receive.id; }
    host::Signal& arrival() override { return m_arrival; }
    host::tcp::Counters tcp_counters() const override;

private:
    using Socket = host::tcp::Socket;
    using Preamble = host::tcp::Preamble;

    std::uint64_t place(Socket socket, const Preamble& preamble) override;
    void on_message(Socket socket, const Preamble& preamble, std::uint64_t address) override;
    void on_acknowledged(Socket socket, std::uint64_t id) override;
    void complete(const hca_cqe& cqe);

    host::Driver& m_driver;
    const PlayerSettings& m_settings;
    std::optional<host::tcp::Stack> m_stack;
    host::Signal m_arrival;
    Ring<hca_cqe> m_completions;
};

}  // namespace hcasim::traces
