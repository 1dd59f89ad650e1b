#pragma once

#include "host_if/exec/cm/mad.h"
#include "host_if/exec/verbs/objects.h"

namespace hcasim::host::programs {

/// The kernel's side of an rdma_cm_id.
struct Connection {
    enum class State : std::uint8_t {
        idle,
        bound,
        listening,
        address_resolved,
        route_resolved,
        request_sent,
        reply_received,
        request_received,
        reply_sent,
        established,
        disconnecting,
        closed,
    };

    std::uint32_t id = 0;
    /// `owner` and `events` are null once the program has destroyed the identifier. The connection
    /// lingers while a message needs an answer.
    const Objects* owner = nullptr;
    std::shared_ptr<EventQueue> events;
    std::uint32_t port_space = 0;
    State state = State::idle;
    bool is_passive = false;
    Route route{};
    std::uint8_t ack_timeout = 0;

    std::uint32_t peer = 0;
    std::uint32_t peer_id = 0;
    std::uint64_t transaction = 0;
    /// The parameters as the peer sent them: initiator depth and responder resources are its own.
    rdma_conn_param theirs{};
    rdma_conn_param ours{};
    std::uint32_t send_psn = 0;

    /// The last message, for sending again.
    mad::Mad sent;
    /// Counts transmissions, so that the timeout of an earlier one can be ignored.
    std::uint32_t sends = 0;
    std::uint32_t retries_left = 0;

    bool is_datagram() const { return port_space == RDMA_PS_UDP || port_space == RDMA_PS_IPOIB; }
    std::uint64_t service_for(std::uint16_t port) const { return port_space << 16 | port; }
    /// The PSN at which the peer is told to start sending.
    std::uint32_t receive_psn() const { return mix(id, peer) & 0xFFFFFF; }
};

/// Linux's CM response timeout, which stands for 4.096 us * 2^kCmTimeout, and its retries.
constexpr std::uint8_t kCmTimeout = 20;
constexpr std::uint8_t kCmRetries = 15;

// These build and parse the CM's messages. The builders throw Refusal.

mad::Mad message_for(mad::Kind kind, const Connection& connection);
/// Builds a REQ, or a SIDR_REQ for a datagram service.
mad::Mad request_for(const Adapter& adapter, const Connection& connection, const Offer& offer);
mad::Mad acceptance_for(const Adapter& adapter, const Connection& connection, const Offer& offer);
mad::Mad rejection_for(const Connection& connection, std::uint16_t reason, const Offer& offer);

/// These two copy a received message's fields into `connection`, and return the peer's offer.
Offer take_request(const mad::Mad& message, Connection& connection);
Offer take_answer(const mad::Mad& message, Connection& connection);

/// Fills `call` with what rdma_init_qp_attr() returns for the QP state that the call names.
void fill_qp_attributes(const Adapter& adapter, const Connection& connection, CmCall& call);

}  // namespace hcasim::host::programs
