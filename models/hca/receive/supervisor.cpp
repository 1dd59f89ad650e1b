#include "models/hca/receive/supervisor.h"

#include <cstring>
#include <utility>

namespace hcasim::hca {
namespace {

using transport::Finding;
using transport::Status;

static_assert(static_cast<int>(Status::flushed) == HCA_WC_WR_FLUSH_ERR &&
                  static_cast<int>(Status::rnr_retry_exceeded) == HCA_WC_RNR_RETRY_EXC_ERR,
              "the ABI and the transport number statuses alike");

/// A UDP source port from the dynamic range, the same in both directions of a connection.
std::uint16_t entropy_of(std::uint32_t qp, std::uint32_t dest_qp) {
    return static_cast<std::uint16_t>(0xC000 | mix(std::min(qp, dest_qp), std::max(qp, dest_qp)));
}

}  // namespace

void Supervisor::on_modified(QueuePair& qp, std::uint8_t old_state) {
    const hca_qp_context& context = qp.context;
    const link::PortTables& tables = m_core.port->tables();
    transport::Attributes attributes = qp.attributes(m_core.parameters.core);
    attributes.pkey = tables.grant(context.pkey);
    const bool is_uet = m_core.parameters.link.framing.is_uet() && context.service == HCA_RC;
    if (is_uet) {
        attributes.window = std::min(attributes.window, attributes.selective_window);
        attributes.trusts_sacks = true;
    }
    switch (context.state) {
    case HCA_QP_RESET:
        qp.reset();
        m_core.reorder.drop_all_of(qp.number);
        m_core.signal.configure_turns(qp);
        return;
    case HCA_QP_INIT:
        return;
    case HCA_QP_RTR:
        qp.responder.open(attributes, wire::Psn{context.receive_psn}, context.first_msn);
        set_path(qp);
        qp.delivery = is_uet ? std::make_unique<DeliveryContext>(m_core, qp) : nullptr;
        m_core.signal.configure_turns(qp);
        return;
    case HCA_QP_ERR:
        if (old_state != HCA_QP_ERR) {
            enter_error(qp);
        }
        break;
    default:
        if (old_state == HCA_QP_RTR) {
            qp.requester.open(attributes, wire::Psn{context.send_psn}, qp.requests.head());
            if (qp.delivery) {
                qp.delivery->open(wire::Psn{context.send_psn});
            }
        }
        if (m_core.signals.round_trips && context.service == HCA_RC) {
            Throttle::of(m_core, qp).start();
        }
        qp.requester.configure(attributes, context.state == HCA_QP_SQD);
        qp.responder.configure(attributes);
        m_core.signal.configure_turns(qp);
        qp.reports_drained =
            context.state == HCA_QP_SQD && (old_state == HCA_QP_RTS || qp.reports_drained);
    }
    settle(qp);
}

void Supervisor::set_path(QueuePair& qp) const {
    const hca_qp_context& context = qp.context;
    const link::Parameters& link = m_core.parameters.link;
    qp.entropy = entropy_of(qp.number, context.dest_qp);
    if (!link.framing.is_ethernet()) {
        const std::uint8_t lane = m_core.port->tables().sl_to_vl.at(context.service_level);
        qp.drops_all = lane == link::kManagementLane;
        qp.lane = qp.drops_all ? 0 : lane;
        return;
    }
    const std::uint8_t dscp = context.traffic_class >> 2;
    const bool is_capable =
        m_core.signals.notifications && link.framing.network == wire::Network::roce_v2;
    qp.lane = link.priority_of({dscp, context.service_level});
    qp.traffic_class = context.service == HCA_RAW_PACKET
                           ? context.traffic_class
                           : wire::traffic_class(dscp, is_capable ? wire::kEcnCapable : 0);
}

void Supervisor::on_timeout(QueuePair& qp) {
    apply(qp, qp.delivery ? qp.delivery->on_timeout() : qp.requester.on_timeout(qp.send_queue()));
}

void Supervisor::apply(QueuePair& qp, const transport::RequesterActions& actions, Time rnr_delay) {
    m_core.set_timer(qp, actions.timer, rnr_delay);
    count(actions.finding);
    settle(qp);
}

void Supervisor::count(Finding finding) {
    Counters& counters = m_core.counters;
    switch (finding) {
    case Finding::bad_pkey:
        ++counters.bad_pkey;
        break;
    case Finding::sequence_nak:
        ++counters.packet_seq_err;
        break;
    case Finding::implied_nak:
        ++counters.implied_nak_seq_err;
        break;
    case Finding::rnr_nak:
        ++counters.rnr_nak_retry_err;
        break;
    case Finding::ack_timeout:
        m_core.calendar.profiler().end_wait_for(m_core.timeouts);
        ++counters.local_ack_timeout_err;
        break;
    default:
        break;
    }
}

void Supervisor::settle(QueuePair& qp) {
    complete_sends(qp);
    if (qp.context.state != HCA_QP_ERR) {
        // An unreliable QP goes on receiving after its send queue has failed.
        if (qp.responder.state().failed ||
            (qp.requester.state().failed && qp.context.service == HCA_RC)) {
            enter_error(qp);
        } else if (qp.requester.state().failed) {
            qp.context.state = HCA_QP_SQE;
        }
    }
    if (qp.context.state == HCA_QP_ERR) {
        flush_receives(qp);
    } else if (qp.reports_drained && qp.requester.state().drained) {
        qp.reports_drained = false;
        raise_event(HCA_EVENT_SQ_DRAINED, qp.number);
    }
    m_core.signal.wake(qp);
}

void Supervisor::fatal(QueuePair& qp) {
    if (qp.context.state != HCA_QP_ERR && qp.context.state != HCA_QP_RESET) {
        raise_event(HCA_EVENT_QP_FATAL, qp.number);
        enter_error(qp);
        settle(qp);
    }
}

void Supervisor::enter_error(QueuePair& qp) {
    qp.context.state = HCA_QP_ERR;
    qp.timer.cancel();
    qp.requester.flush();
    qp.responder.shut_down();
    m_core.reorder.drop_all_of(qp.number);
    complete_sends(qp);
    if (std::exchange(qp.holds_receive, false)) {
        post(qp.context.receive_cq, receive_cqe(qp, qp.claimed_receive.id, Status::flushed));
    }
    if (qp.context.srq != 0) {
        raise_event(HCA_EVENT_QP_LAST_WQE_REACHED, qp.number);
    } else {
        m_core.signal.read_receive_record(qp.own_receives);
    }
}

void Supervisor::complete_sends(QueuePair& qp) {
    while (const auto done = qp.requester.next_completion(qp.send_queue())) {
        invariant(done->request == qp.requests.head(), "each work request completes once");
        await_stand_in(qp.requester, m_writes.output());
        const transport::WorkRequest& request = qp.requests.front();
        const SendWqe& wqe = qp.sends.front();
        const bool failed = done->status != Status::success;
        m_core.counters.req_cqe_error += failed ? 1 : 0;
        if (wqe.signalled || failed) {
            hca_cqe cqe{.id = wqe.id, .qp = qp.number, .user_index = qp.context.user_index};
            cqe.wqe_index = done->request;
            cqe.length = request.length;
            cqe.opcode = static_cast<std::uint8_t>(request.operation);
            cqe.status = static_cast<std::uint8_t>(done->status);
            post(qp.context.send_cq, cqe);
        }
        qp.requests.pop();
        qp.sends.pop();
    }
}

void Supervisor::flush_receives(QueuePair& qp) {
    Ring<ReceiveWqe>& fetched = qp.own_receives.fetched;
    while (!fetched.empty()) {
        post(qp.context.receive_cq, receive_cqe(qp, fetched.take().id, Status::flushed));
    }
    m_core.signal.fetch_receives(qp.own_receives);
}

hca_cqe Supervisor::receive_cqe(const QueuePair& qp, std::uint64_t id, Status status) {
    m_core.counters.resp_cqe_error += status == Status::success ? 0 : 1;
    hca_cqe cqe{.id = id, .qp = qp.number, .user_index = qp.context.user_index};
    cqe.opcode = HCA_CQE_RECEIVE;
    cqe.status = static_cast<std::uint8_t>(status);
    return cqe;
}

void Supervisor::complete_receive(QueuePair& qp, transport::ReceiveCompletion result,
                                  const wire::Packet& packet, bool with_data) {
    const wire::TransportHeader& header = packet.header;
    const wire::OpcodeInfo& info = wire::info(header.opcode);
    hca_cqe cqe = receive_cqe(qp, qp.claimed_receive.id, result.status);
    if (info.kind == wire::PacketKind::write) {
        cqe.opcode = HCA_CQE_RECEIVE_WRITE;
    }
    cqe.length = result.length;
    cqe.immediate = header.immediate;
    cqe.source_qp = info.has(wire::kDeth) ? header.source_qp : qp.context.dest_qp;
    cqe.source_address = packet.source;
    cqe.service_level = packet.service_level;
    cqe.flags = static_cast<std::uint8_t>((info.has(wire::kImmDt) ? HCA_CQE_IMMEDIATE : 0) |
                                          (info.has(wire::kIeth) ? HCA_CQE_INVALIDATED : 0) |
                                          (header.solicited ? HCA_CQE_SOLICITED : 0));
    if (packet.ecn() == wire::kCongestionExperienced) {
        cqe.flags |= HCA_CQE_CONGESTION;
    }
    if (with_data && !packet.payload.empty() && qp.claimed_receive.segments.front().has_bytes) {
        cqe.flags |= HCA_CQE_DATA;
        std::memcpy(cqe.data, packet.payload.data(), header.payload_length);
    }
    qp.holds_receive = false;
    post(qp.context.receive_cq, cqe);
}

void Supervisor::raise_event(hca_event event, std::uint32_t number) {
    if (m_core.firmware != nullptr) {
        m_core.firmware->on_event(event, number);
    } else {
        post_event(static_cast<std::uint8_t>(event), number);
    }
}

void Supervisor::post_event(std::uint8_t event, std::uint32_t number) {
    if (const std::uint32_t queue = m_core.contexts.event_queue()) {
        post(queue, {.qp = number, .opcode = HCA_CQE_EVENT, .status = event});
    }
}

void Supervisor::post(std::uint32_t cq, const hca_cqe& cqe) {
    Completion* completion = m_core.completions.acquire();
    *completion = {cq, cqe};
    m_writes.send({.completion = completion});
}

}  // namespace hcasim::hca
