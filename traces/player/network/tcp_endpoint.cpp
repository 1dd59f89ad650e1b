#include "traces/player/network/tcp_endpoint.h"

#include <bit>

namespace hcasim::traces {
namespace {

/// What a message's preamble says of it.
struct Note {
    std::uint64_t remote_address;
    std::uint32_t immediate;
    std::uint32_t opcode;
    std::uint64_t is_inline;
    std::array<std::byte, Endpoint::kInlineBytes> inline_data;

    bool is_write() const {
        return opcode == HCA_WR_WRITE || opcode == HCA_WR_WRITE_WITH_IMMEDIATE;
    }
};

host::tcp::Socket socket_of(Connection connection) {
    return {connection.peer, static_cast<std::uint16_t>(connection.channel)};
}

}  // namespace

TcpEndpoint::TcpEndpoint(host::Driver& driver, const PlayerSettings& settings)
    : Endpoint(driver, settings.payload),
      m_driver(driver),
      m_settings(settings),
      m_arrival(driver.cpu()) {}

host::Task<> TcpEndpoint::open(host::ProtectionDomain pd, const RankConnections& plan) {
    std::set<Socket> sockets;
    for (const Connection connection : plan.connections) {
        sockets.insert(socket_of(connection));
    }
    host::tcp::Listener& listener = *this;
    m_stack.emplace(m_driver, m_settings.tcp, listener, host::tcp::Stack::Role::workload,
                    m_settings.payload);
    co_await m_stack->open(pd, payload().key(), sockets);
}

void TcpEndpoint::post(Connection connection, const Post& request) {
    const Note note{request.remote_address, request.immediate, request.opcode,
                    request.inline_data ? 1U : 0U,
                    request.inline_data.value_or(decltype(Note::inline_data){})};
    m_stack->send(socket_of(connection),
                  {{request.length, std::bit_cast<decltype(Preamble::note)>(note)},
                   request.address,
                   request.id});
}

std::uint64_t TcpEndpoint::place(Socket /*socket*/, const Preamble& preamble) {
    const auto note = std::bit_cast<Note>(preamble.note);
    return note.is_write() ? note.remote_address
                           : m_driver.memory().allocate(preamble.length + kInlineBytes);
}

void TcpEndpoint::on_message(Socket socket, const Preamble& preamble, std::uint64_t address) {
    const auto note = std::bit_cast<Note>(preamble.note);
    if (note.opcode == HCA_WR_WRITE) {
        return;
    }
    hca_cqe cqe{.id = address, .length = static_cast<std::uint32_t>(preamble.length)};
    cqe.immediate = note.immediate;
    cqe.source_address = socket.peer;
    cqe.opcode = note.is_write() ? HCA_CQE_RECEIVE_WRITE : HCA_CQE_RECEIVE;
    cqe.flags = note.opcode == HCA_WR_SEND ? 0 : HCA_CQE_IMMEDIATE;
    if (note.is_inline != 0) {
        m_driver.memory().write(address, note.inline_data);
        cqe.length = kInlineBytes;
    }
    complete(cqe);
}

void TcpEndpoint::on_acknowledged(Socket /*socket*/, std::uint64_t id) {
    complete({.id = id, .opcode = HCA_WR_SEND});
}

void TcpEndpoint::complete(const hca_cqe& cqe) {
    m_completions.push(cqe);
    m_arrival.notify();
}

std::optional<hca_cqe> TcpEndpoint::poll() {
    return m_completions.empty() ? std::nullopt : std::optional{m_completions.take()};
}

void TcpEndpoint::repost(const hca_cqe& receive) {
    m_driver.memory().discard(receive.id, receive.opcode == HCA_CQE_RECEIVE ? receive.length : 0);
}

host::tcp::Counters TcpEndpoint::tcp_counters() const {
    return m_stack ? m_stack->counters() : host::tcp::Counters{};
}

}  // namespace hcasim::traces
