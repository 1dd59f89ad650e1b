#pragma once

#include <array>

#include "models/hca/common/core.h"
#include "models/hca/context/gate.h"

namespace hcasim::hca {

/// Draws packets out of the requester and responder of the QP that has the turn, and says where
/// their payloads lie. It comes before the DMA read because recovery decides which bytes to read.
class TransmitTransport final : public sc_core::sc_module {
public:
    TransmitTransport(const sc_core::sc_module_name& name, Core& core);

    kernel::Input<Grant> grants;
    Gate<ReadJob> reads;
    /// ACKs need no payload, and go straight to the port.
    kernel::Output<wire::Packet*> acknowledgements;

    void warm() const { prefetch(&m_packets_sent); }
    void send_control(QueuePair& qp, wire::Psn psn, wire::Pds pds);
    void respond(QueuePair& qp);
    void notify_sender(QueuePair& qp, const wire::Packet& marked);
    void on_sent(wire::Receipt receipt);

private:
    void on_grant(Grant& grant);
    bool has_ack_slot(std::uint8_t lane) const;
    std::uint32_t send_request(QueuePair& qp);
    std::uint32_t send_response(QueuePair& qp);
    wire::Packet* make_packet(const QueuePair& qp, const wire::TransportHeader& header,
                              std::uint8_t flags);
    wire::Packet* make_response(const QueuePair& qp, const wire::TransportHeader& header,
                                std::uint8_t flags);
    void count(const wire::TransportHeader& header, bool resent);
    void gather(wire::Packet* packet, std::span<const Segment> list, std::uint32_t offset);

    Core& m_core;
    // What the grant at the head of the queue has used.
    std::uint32_t m_packets_sent = 0;
    std::uint32_t m_messages_sent = 0;
    std::uint32_t m_bytes_sent = 0;
    std::array<std::uint16_t, link::kMostVirtualLanes> m_acks_at_port{};
};

}  // namespace hcasim::hca
