#pragma once

#include "models/congestion/nscc.h"
#include "models/congestion/path_selector.h"
#include "models/hca/delivery/credit_pacer.h"
#include "models/transport/uet/initiator.h"
#include "models/transport/uet/target.h"

namespace hcasim::hca {

/// One reliable QP's Ultra Ethernet delivery: both ends of its packet delivery context, its window
/// and its paths. Those are pure state machines, and this gives them their clock and their packets.
class UetDelivery final : public Delivery, Pinned {
public:
    struct Needs {
        CreditPacer& pacer;
        Link<Replies> replies;
        Link<NetworkPort> port;
    };

    UetDelivery(Core& core, const Needs& needs);

    void adjust(transport::Attributes& attributes) const override;
    void start(QueuePair& qp, bool is_first_time) override;
    bool can_send(const QueuePair& qp) const override;
    Request next_request(QueuePair& qp) override;
    void prepare(const QueuePair& qp, wire::Packet& packet) override;
    void observe(QueuePair& qp, wire::Packet& packet, bool is_marked) override;
    transport::RequesterActions on_response(QueuePair& qp, const wire::Packet& packet) override;
    /// It grows with each timeout in a row, up to `longest`.
    Time ack_timeout(Time longest) const override;
    transport::RequesterActions on_timeout(QueuePair& qp) override;

    transport::UetTarget target;
    /// The QP is in the CreditPacer's line.
    bool awaits_pacer = false;

private:
    std::uint16_t next_entropy(const QueuePair& qp);
    void apply_window(const QueuePair& qp);
    void learn(const QueuePair& qp, const wire::Packet& reply, std::uint32_t bytes);

    Core& m_core;
    Needs m_needs;
    congestion::PathSelector m_paths;
    std::optional<congestion::Nscc> m_nscc;
    // An ACK or NACK echoes the entropy and the stamp of the request that it answers.
    std::uint16_t m_entropy_heard = 0;
    Time m_stamp_heard;
    transport::UetInitiator m_initiator;
};

}  // namespace hcasim::hca
