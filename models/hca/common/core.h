#pragma once

#include "models/abi/cqe.h"
#include "models/hca/common/firmware_hooks.h"
#include "models/hca/context/context_memory.h"
#include "models/hca/context/receive_buffer.h"
#include "models/hca/context/reorder_buffer.h"
#include "models/hca/counters.h"
#include "models/hca/parameters.h"
#include "models/kernel/stage.h"
#include "models/link/port.h"
#include "models/wire/packet.h"

namespace hcasim::hca {

// What passes through the sockets between stages.

/// A QP's turn to send, with the transmit buffer that is set aside for it.
struct Grant {
    QueuePair* qp = nullptr;
    std::uint32_t bytes = 0;
    std::uint8_t lane = 0;
    /// A turn that must first wait for its context holds no buffer, and comes back for it.
    bool has_buffer = true;
};

/// A piece of an outgoing packet's payload, at `offset` in it. An empty one needs no DMA.
struct ReadJob {
    wire::Packet* packet = nullptr;
    Segment source;
    std::uint32_t offset = 0;
    bool last = true;
};

struct Completion {
    std::uint32_t cq = 0;
    hca_cqe cqe{};
};

/// A piece of an incoming packet's payload, or a completion that must follow such pieces.
struct WriteJob {
    wire::Packet* packet = nullptr;
    Segment destination;
    std::uint32_t offset = 0;
    bool last = true;
    Completion* completion = nullptr;
};

/// Signals that run against the flow of the sockets. They never wait, so they need no queue.
struct Sidebands {
    /// The QP may have something to send or fetch.
    Callback<QueuePair&> wake;
    /// The QP's turn is over. What it did not use of the buffer is free again.
    Callback<Grant> return_grant;
    Callback<std::uint8_t, std::uint32_t> free_transmit_buffer;
    /// The responder may have something to send.
    Callback<QueuePair&> respond;
    /// This packet for it has met congestion.
    Callback<QueuePair&, const wire::Packet&> notify_sender;
    /// Ultra Ethernet's NACK for this PSN, or its credit.
    Callback<QueuePair&, wire::Psn, wire::Pds> send_control;
    /// The QP may have completions, or may have failed.
    Callback<QueuePair&> settle;
    /// Its lane, weight, priority or rate limit may have changed.
    Callback<QueuePair&> configure_turns;
    Callback<QueuePair&> fetch_sends;
    Callback<ReceiveQueue&> fetch_receives;
    Callback<> receives_fetched;
    Callback<QueuePair&> read_send_record;
    Callback<ReceiveQueue&> read_receive_record;
    Callback<wire::Receipt> packet_sent;
    /// All of an incoming packet's payload has been handed to PCIe.
    Callback<> payload_written;
    Callback<wire::Packet*> release_packet;
    /// The QP cannot go on, because of a fault outside the transport.
    Callback<QueuePair&> fatal;
    Callback<hca_event, std::uint32_t> raise_event;
    /// An event goes to the host, after any firmware has seen it.
    Callback<std::uint8_t, std::uint32_t> post_event;
    Callback<std::uint32_t, const hca_cqe&> post_completion;
    /// A CQE has gone to this CQ, which is armed.
    Callback<std::uint32_t> armed_cq_written;
};

/// What the stages of one adapter share.
struct Core : Pinned {
    Core(Calendar& shared_calendar, wire::PacketPool& shared_packets,
         const Parameters& shared_parameters, wire::Address own_address)
        : calendar(shared_calendar),
          packets(shared_packets),
          parameters(shared_parameters),
          address(own_address),
          signals(shared_parameters.congestion.signals()),
          timer_noise(shared_parameters.seed, Stream::timers, own_address),
          caches(shared_calendar, shared_parameters.core, counters,
                 Random(shared_parameters.seed, Stream::caches, own_address)),
          contexts(shared_calendar, caches),
          reorder(shared_calendar, shared_packets, shared_parameters.core.reorder_packets),
          receive_buffer(shared_calendar, shared_parameters),
          timeouts(shared_calendar.profiler().add("ACK timeouts", ProbeKind::loss)) {}

    kernel::StageTiming timing(StageCycles CoreParameters::*stage, const char* name,
                               const char* setting) const {
        const StageCycles& cycles = parameters.core.*stage;
        const Time cycle = parameters.core.cycle;
        return {cycle * cycles.latency, cycle * cycles.interval, cycles.depth, name, setting};
    }

    void set_timer(QueuePair& qp, transport::TimerAction action, Time rnr_delay = {}) {
        using enum transport::TimerAction;
        if (action == keep || qp.requester.stand_in() != nullptr) {
            return;
        }
        const std::uint8_t timeout = qp.context.timeout;
        if (action == start_rnr_delay) {
            qp.timer.set(calendar.now() + rnr_delay);
        } else if (action == start_ack_timeout && timeout != 0) {
            // The specification lets the timer take up to four times its nominal period. Exact
            // timers would make senders that lost packets together collide again at each retry.
            const double late = parameters.core.timeout_jitter * timer_noise.uniform();
            const Time longest =
                transport::ack_timeout(timeout) + transport::ack_lateness(timeout, late);
            qp.timer.set(calendar.now() + (qp.delivery ? qp.delivery->timeout(longest) : longest));
        } else {
            qp.timer.cancel();
        }
    }

    /// Whether requests are stamped as they leave, and ACKs echo that.
    bool times_round_trips() const { return signals.round_trips || firmware != nullptr; }

    void enable_port(bool enabled) {
        port_enabled = enabled;
        port->set_enabled(enabled);
    }

    CreditPacer& credit_pacer() {
        if (!pacer) {
            pacer = std::make_unique<CreditPacer>(*this);
        }
        return *pacer;
    }

    Calendar& calendar;
    wire::PacketPool& packets;
    const Parameters& parameters;
    const wire::Address address;
    const congestion::Signals signals;
    bool port_enabled = true;
    /// Null in an adapter without firmware.
    FirmwareHooks* firmware = nullptr;
    Counters counters;
    Sidebands signal;
    Random timer_noise;
    ContextCaches caches;
    ContextMemory contexts;
    Pool<Completion> completions;
    ReorderBuffer reorder;
    ReceiveBuffer receive_buffer;
    Probe timeouts;
    /// For its rate, and the tables that a subnet manager has set.
    link::Port* port = nullptr;
    /// Made when it is first needed.
    std::unique_ptr<CreditPacer> pacer;
};

}  // namespace hcasim::hca
