#include "traces/player/network/links.h"

#include <fmt/format.h>

#include "traces/player/network/tcp_endpoint.h"
#include "traces/player/network/verbs_endpoint.h"

namespace hcasim::traces {
namespace {

std::unique_ptr<Endpoint> make_endpoint(host::Driver& driver, std::uint32_t host,
                                        const PlayerSettings& settings) {
    if (settings.options.transport == Transport::tcp) {
        return std::make_unique<TcpEndpoint>(driver, settings);
    }
    return std::make_unique<VerbsEndpoint>(driver, host, settings);
}

}  // namespace

Links::Links(host::Driver& driver, std::uint32_t rank, const PlayerSettings& settings,
             Whereabouts& whereabouts)
    : m_driver(driver),
      m_rank(rank),
      m_carries_bytes(settings.payload),
      m_whereabouts(whereabouts),
      m_endpoint(make_endpoint(driver, host_of(rank), settings)) {
    whereabouts.links[rank] = this;
}

void Links::post(Connection connection, const Endpoint::Post& request) {
    if (!is_near(connection.peer)) {
        m_endpoint->post({host_of(connection.peer), connection.channel, connection.traffic_class},
                         request);
        return;
    }
    Links* receiver = m_whereabouts.links[connection.peer];
    m_whereabouts.scale_up->send(host_of(m_rank), host_of(connection.peer), request.length,
                                 connection.channel == Channel::control,
                                 [this, receiver, request] { receiver->land(*this, request); });
}

/// GPUs store into each other's memory, so this costs their hosts nothing.
void Links::land(Links& sender, const Endpoint::Post& request) {
    host::Memory& memory = m_driver.memory();
    const bool is_write =
        request.opcode == HCA_WR_WRITE || request.opcode == HCA_WR_WRITE_WITH_IMMEDIATE;
    const std::uint32_t length = request.inline_data ? Endpoint::kInlineBytes : request.length;
    const std::uint64_t address = is_write ? request.remote_address : memory.allocate(length);
    if (request.inline_data) {
        memory.write(address, *request.inline_data);
    } else if (m_carries_bytes) {
        std::vector<std::byte> bytes(length);
        sender.m_driver.memory().read(request.address, bytes);
        memory.write(address, bytes);
        memory.announce_write(address, length);
    }
    if (request.opcode != HCA_WR_WRITE) {
        hca_cqe cqe{.id = address, .length = length};
        cqe.immediate = request.immediate;
        cqe.source_address = sender.m_rank;
        cqe.opcode = is_write ? HCA_CQE_RECEIVE_WRITE : HCA_CQE_RECEIVE;
        cqe.flags = request.opcode == HCA_WR_SEND ? 0 : HCA_CQE_IMMEDIATE;
        complete(cqe);
    }
    sender.complete({.id = request.id, .opcode = HCA_WR_SEND});
}

void Links::complete(const hca_cqe& cqe) {
    m_near_completions.push(cqe);
    m_endpoint->arrival().notify();
}

std::optional<hca_cqe> Links::poll() {
    m_last_was_near = !m_near_completions.empty();
    if (m_last_was_near) {
        return m_near_completions.take();
    }
    std::optional<hca_cqe> cqe = m_endpoint->poll();
    if (cqe && cqe->status != HCA_WC_SUCCESS) {
        throw SimulationError(fmt::format("rank {}: a message {} rank {} failed: {}", m_rank,
                                          host::is_receive(*cqe) ? "from" : "to",
                                          m_whereabouts.ranks_by_host.at(cqe->source_address),
                                          host::status_text(cqe->status)));
    }
    if (cqe && host::is_receive(*cqe)) {
        cqe->source_address = m_whereabouts.ranks_by_host.at(cqe->source_address);
    }
    return cqe;
}

void Links::repost(const hca_cqe& receive) {
    if (!m_last_was_near) {
        m_endpoint->repost(receive);
    } else if (receive.opcode == HCA_CQE_RECEIVE) {
        m_driver.memory().discard(receive.id, receive.length);
    }
}

std::uint64_t Links::buffer_of(const hca_cqe& receive) const {
    return m_last_was_near ? receive.id : m_endpoint->buffer_of(receive);
}

}  // namespace hcasim::traces
