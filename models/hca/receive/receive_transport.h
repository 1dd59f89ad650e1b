#pragma once

#include "models/hca/common/core.h"
#include "models/hca/receive/supervisor.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Gives each incoming packet to its QP's responder or requester, and turns their actions into
/// DMA writes and completions. It stalls for a receive WQE that is on its way, and for an atomic.
class ReceiveTransport final : public sc_core::sc_module {
public:
    ReceiveTransport(const sc_core::sc_module_name& name, Core& core);

    kernel::Input<wire::Packet*> packets;
    Gate<WriteJob> writes;
    pcie::DmaPort atomic_dma;

    Supervisor& supervisor() { return m_supervisor; }
    void on_payload_written();
    void on_contexts_fetched();

private:
    /// The atomic whose word is being read.
    struct Atomic {
        QueuePair* qp = nullptr;
        std::uint8_t epoch = 0;
        wire::Packet* packet = nullptr;
        Segment target;
        /// The word is read once the contexts of this ticket are in.
        std::optional<Ticket> ticket;
        Time started;
        std::uint64_t word = 0;
    };

    void on_packet(wire::Packet*& arrived);
    void observe_congestion(QueuePair& qp, wire::Packet& packet);
    void finish_request(QueuePair& qp, const wire::Packet& packet);
    QueuePair* receiver_of(const wire::Packet& packet);
    void on_response(QueuePair& qp, wire::Packet* packet);
    void on_request(QueuePair& qp, wire::Packet* packet);
    void report_refusals(transport::Verdict verdict, const wire::Packet& packet);
    void count(transport::Verdict verdict, const wire::TransportHeader& header);
    bool fits_in_cqe(const QueuePair& qp, const wire::TransportHeader& header,
                     const transport::ResponderActions& actions) const;
    void place(QueuePair& qp, wire::Packet* packet, const transport::Placement& placement);
    void scatter(wire::Packet* packet, std::span<const Segment> list, std::uint32_t offset,
                 std::uint32_t length);
    void start_atomic(QueuePair& qp, wire::Packet* packet);
    void read_atomic_word();
    void finish_atomic(std::uint32_t cookie);

    Core& m_core;
    /// Packets whose payload has not been handed to PCIe yet.
    std::uint32_t m_unwritten = 0;
    /// The packet at the head of the queue has been handled, and this QP's held ones come next.
    QueuePair* m_catching_up = nullptr;
    Atomic m_atomic;
    Probe m_atomic_probe;
    Supervisor m_supervisor;
};

}  // namespace hcasim::hca
