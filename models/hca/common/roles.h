// What stages ask of each other outside the flow of their queues. These calls never wait. Each
// stage names the roles that it calls in its `Needs`, and derives from those that it plays.
#pragma once

#include "models/hca/common/transactions.h"
#include "models/hca/receipts.h"
#include "models/kernel/role.h"
#include "models/link/port.h"
#include "models/transport/requester.h"
#include "models/transport/responder_actions.h"

namespace hcasim::hca {

using kernel::Link;

struct ReceiveQueue;

/// Gives QPs their turns to send. The scheduler plays it.
class Turns {
public:
    /// The QP may have something to send or to fetch.
    virtual void wake(QueuePair& qp) = 0;
    /// The QP's lane, weight, priority or rate limit may have changed.
    virtual void configure(QueuePair& qp) = 0;

protected:
    ~Turns() = default;
};

/// Keeps count of the transmit buffer. The scheduler plays it.
class TransmitBuffer {
public:
    /// The turn is over, and the bytes that remain in the grant are free again.
    virtual void take_back(Grant grant) = 0;
    /// A packet has left the buffer.
    virtual void free_buffer(wire::Receipt receipt) = 0;

protected:
    ~TransmitBuffer() = default;
};

/// Brings WQEs onto the chip. The WQE fetch plays it.
class WqeSource {
public:
    virtual void fetch_sends(QueuePair& qp) = 0;
    virtual void fetch_receives(ReceiveQueue& queue) = 0;

protected:
    ~WqeSource() = default;
};

/// Finds out how many WQEs software has posted. The record reader plays it.
class DoorbellRecords {
public:
    virtual void read_sends(QueuePair& qp) = 0;
    virtual void read_receives(ReceiveQueue& queue) = 0;

protected:
    ~DoorbellRecords() = default;
};

/// Answers incoming packets. The transmit transport plays it.
class Replies {
public:
    /// The QP's responder has something to send.
    virtual void respond(QueuePair& qp) = 0;
    /// This packet for the QP has met congestion.
    virtual void notify_sender(QueuePair& qp, const wire::Packet& marked) = 0;
    /// Sends Ultra Ethernet's NACK for this PSN, or its credit.
    virtual void send_control(QueuePair& qp, wire::Psn psn, wire::Pds pds) = 0;

protected:
    ~Replies() = default;
};

/// Hears of each packet whose last byte has left. The transmit transport plays it.
class Departures {
public:
    virtual void on_sent(wire::Receipt receipt) = 0;

protected:
    ~Departures() = default;
};

/// The adapter's ends of its cables. The link port plays it.
class NetworkPort {
public:
    /// The first. It has the tables that a subnet manager has set.
    virtual link::Port& port() = 0;
    /// The outlet for a QP that has just been connected.
    virtual std::uint8_t choose_outlet(const QueuePair& /*qp*/) { return kAllPorts; }
    /// The outlet that it can use now, which is another while its own is down.
    virtual std::uint8_t working_outlet(const QueuePair& /*qp*/) { return kAllPorts; }
    /// The most that the QP could send, and that all the ports could.
    virtual Rate rate_for(const QueuePair& /*qp*/) { return port().rate(); }
    virtual Rate total_rate() { return port().rate(); }
    /// The pipeline is done with an incoming packet, whose receive buffer is free again.
    virtual void release(wire::Packet* packet) = 0;

protected:
    ~NetworkPort() = default;
};

/// Hears of what an incoming packet may be waiting for. The receive transport plays it.
class ReceiveProgress {
public:
    /// Receive WQEs, or their count, have come from host memory.
    virtual void on_receives_fetched() = 0;
    /// All of an incoming packet's payload has been handed to PCIe.
    virtual void on_payload_written() = 0;

protected:
    ~ReceiveProgress() = default;
};

/// Draws the consequences of a change in a QP. The supervisor plays it.
class Supervision {
public:
    /// The QP may have completions, or may have failed.
    virtual void settle(QueuePair& qp) = 0;
    /// The QP cannot go on, because of a fault outside the transport.
    virtual void fatal(QueuePair& qp) = 0;

protected:
    ~Supervision() = default;
};

/// Carries out what the transport's state machines decide. The supervisor plays it.
class TransportActions {
public:
    virtual void apply(QueuePair& qp, const transport::RequesterActions& actions,
                       Time rnr_delay) = 0;
    /// `with_data` puts the packet's payload in the CQE.
    virtual void complete_receive(QueuePair& qp, transport::ReceiveCompletion result,
                                  const wire::Packet& packet, bool with_data) = 0;

protected:
    ~TransportActions() = default;
};

/// Tells software, behind any payload that is on its way to memory. The supervisor plays it.
class HostNotices {
public:
    /// An asynchronous event goes to firmware if there is any, and otherwise to the host.
    virtual void raise_event(hca_event event, std::uint32_t number) = 0;
    /// An asynchronous event goes straight to the host.
    virtual void post_event(std::uint8_t event, std::uint32_t number) = 0;
    virtual void post(std::uint32_t cq, const hca_cqe& cqe) = 0;

protected:
    ~HostNotices() = default;
};

/// Hears of what commands and timers do to a QP. The supervisor plays it.
class QpLifecycle {
public:
    /// This QP number is being used for the first time.
    virtual void on_made(QueuePair& qp) = 0;
    virtual void on_modified(QueuePair& qp, std::uint8_t old_state) = 0;
    virtual void on_timeout(QueuePair& qp) = 0;

protected:
    ~QpLifecycle() = default;
};

/// Hears of each CQE that goes to an armed CQ. The event unit plays it.
class ArmedCqs {
public:
    virtual void on_written(std::uint32_t cq) = 0;

protected:
    ~ArmedCqs() = default;
};

/// Hears that a cache miss is over. The pipeline plays it, and tells each stage that may wait.
class ContextWaiter {
public:
    virtual void on_contexts_fetched() = 0;

protected:
    ~ContextWaiter() = default;
};

}  // namespace hcasim::hca
