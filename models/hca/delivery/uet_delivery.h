#pragma once

#include "models/base/calendar/timer.h"
#include "models/base/ring.h"
#include "models/congestion/nscc.h"
#include "models/congestion/path_selector.h"
#include "models/transport/uet/initiator.h"
#include "models/transport/uet/target.h"
#include "models/wire/packet.h"

namespace hcasim::hca {

struct Core;
struct QueuePair;

/// A reliable QP's Ultra Ethernet state: both ends of its delivery context, its window and its
/// paths. It gives those their clock and their packets.
class DeliveryContext : Pinned {
public:
    DeliveryContext(Core& core, QueuePair& qp);

    /// Prefetches what each packet touches.
    void warm() const {
        prefetch<3>(this);
        prefetch<3>(&m_nscc);
        prefetch<2>(&m_initiator);
    }

    // As sender
    void open(wire::Psn first_psn);
    bool can_send() const;
    transport::UetInitiator::Sent next_packet();
    std::uint16_t next_entropy();
    transport::RequesterActions on_response(const wire::Packet& response);
    transport::RequesterActions on_timeout();
    /// It grows with each timeout in a row, up to `longest`.
    Time timeout(Time longest) const;

    // As receiver
    void on_request(wire::Packet& request, bool is_marked);
    /// An ACK or NACK has the entropy and the time of the request that it answers.
    void echo_into(wire::Packet& reply) const;
    transport::UetTarget target;
    bool awaits_pacer = false;

private:
    bool sprays() const;
    void apply_window();
    void learn(const wire::Packet& reply, std::uint32_t bytes);

    Core& m_core;
    QueuePair& m_qp;
    congestion::PathSelector m_paths;
    std::optional<congestion::Nscc> m_nscc;
    std::uint16_t m_entropy_heard = 0;
    Time m_stamp_heard;
    transport::UetInitiator m_initiator;
};

/// Receiver credits: hands the port's rate out to the senders that want some, in turn.
class CreditPacer : Pinned {
public:
    explicit CreditPacer(Core& core);

    /// The QP may be owed credit.
    void review(QueuePair& qp);

private:
    void grant();

    Core& m_core;
    Ring<QueuePair*> m_turns;
    Time m_free_at;
    Timer m_timer;
};

}  // namespace hcasim::hca
