#pragma once

#include "models/transport/requester.h"
#include "models/wire/packet.h"

namespace hcasim::hca {

struct QueuePair;

/// How a QP's packets cross the network: when one may go, what it carries beside its transport
/// header, and what is learnt from those that arrive. It lies beneath the requester and responder.
class Delivery {
public:
    struct Request {
        transport::Transmission transmission;
        wire::Pds pds;
    };

    virtual ~Delivery() = default;

    /// Changes what the requester and the responder are about to be told.
    virtual void adjust(transport::Attributes& attributes) const = 0;
    /// The QP has been made ready to send, or has been modified since.
    virtual void start(QueuePair& qp, bool is_first_time) = 0;

    virtual bool can_send(const QueuePair& qp) const = 0;
    /// Only while can_send().
    virtual Request next_request(QueuePair& qp) = 0;
    /// Completes any packet that the QP sends.
    virtual void prepare(const QueuePair& qp, wire::Packet& packet) = 0;

    /// Sees any packet for the QP before the transport does. `is_marked` is ECN's mark or FECN.
    virtual void observe(QueuePair& qp, wire::Packet& packet, bool is_marked) = 0;
    virtual transport::RequesterActions on_response(QueuePair& qp, const wire::Packet& packet) = 0;

    /// How long to wait for an ACK, given the QP's own timeout.
    virtual Time ack_timeout(Time longest) const = 0;
    virtual transport::RequesterActions on_timeout(QueuePair& qp) = 0;
};

}  // namespace hcasim::hca
