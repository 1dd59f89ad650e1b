#pragma once

#include "models/hca/common/core.h"
#include "models/hca/context/context_caches.h"
#include "models/hca/context/context_memory.h"
#include "models/hca/context/gate.h"
#include "models/hca/context/qp_resources.h"
#include "models/hca/context/receive_buffer.h"
#include "models/hca/context/reorder_buffer.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Gives each incoming packet to its QP's responder or requester, and turns their actions into
/// DMA writes and completions. It stalls for a receive WQE that is on its way, and for an atomic.
class ReceiveTransport : public kernel::Stage, public ReceiveProgress {
public:
    struct Needs {
        ContextMemory& contexts;
        ContextCaches& caches;
        ReorderBuffer& reorder;
        ReceiveBuffer& buffer;
        QpResources::Needs responder;
        Link<Turns> turns;
        Link<Replies> replies;
        Link<NetworkPort> port;
        Link<TransportActions> actions;
        Link<Supervision> supervision;
        Link<HostNotices> notices;
    };

    ReceiveTransport(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    kernel::Input<wire::Packet*> packets;
    Gate<WriteJob> writes;
    pcie::DmaPort atomic_dma;

    void on_receives_fetched() override { packets.resume(); }
    void on_payload_written() override;
    /// A cache miss is over.
    virtual void on_contexts_fetched();

protected:
    /// Handles the first of `packets`, and pops it when it is done.
    virtual void on_packet(wire::Packet*& arrived);

private:
    friend class hcasim::Prefetcher;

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
    Needs m_needs;
    /// Packets whose payload has not been handed to PCIe yet.
    std::uint32_t m_unwritten = 0;
    /// The packet at the head of the queue has been handled, and this QP's held ones come next.
    QueuePair* m_catching_up = nullptr;
    Atomic m_atomic;
    Probe m_atomic_probe;
};

}  // namespace hcasim::hca
