#include "models/hca/send/scheduler.h"

namespace hcasim::hca {

Scheduler::Scheduler(const sc_core::sc_module_name& name, Core& core, const Needs& needs)
    : Stage(name, core.calendar),
      doorbells(*this, "doorbells",
                core.timing(&CoreParameters::scheduler, "scheduler", "nic.scheduler.depth"),
                Callback<QueuePair*&>::to<&Scheduler::on_doorbell>(this)),
      grants(needs.caches, core.parameters.core.miss_queue, Callback<>::to<&Scheduler::plan>(this),
             "miss queue of turns"),
      m_core(core),
      m_needs(needs),
      m_grant_bytes(core.parameters.grant_bytes()),
      m_room(link::lane_bit(core.parameters.link.lanes) - 1),
      m_interval(core.parameters.core.cycle * core.parameters.core.scheduler.interval),
      m_issue(core.calendar.event<&Scheduler::issue>(this)),
      m_arbiters(core.parameters.link.lanes,
                 [&own = core.parameters.core] {
                     return own.arbiter_factory ? own.arbiter_factory()
                                                : make_arbiter(own.arbitration);
                 }),
      m_rate_timer(core.calendar, Callback<>::to<&Scheduler::on_rate_allows>(this)),
      m_rate_probe(core.calendar.profiler().add("rate limit", ProbeKind::rate_shortage)),
      m_buffer(core.calendar, "transmit buffer", ProbeKind::sender_shortage,
               {core.parameters.core.transmit_buffer.count(), "bytes", "nic.transmit_buffer"}),
      m_prefetch(core.calendar, "WQE prefetch", ProbeKind::miss_shortage,
                 {core.parameters.core.wqe_prefetch, "WQEs", "nic.wqe_prefetch"}),
      m_window(core.calendar, "QP window", ProbeKind::window_shortage,
               {core.parameters.core.window, "packets", "transport.window"}),
      m_reads(core.calendar, "reads outstanding", ProbeKind::window_shortage,
              {transport::kMaxReadsAndAtomics, "requests", "transport.max_rd_atomic"}),
      m_congestion_probe(
          core.calendar.profiler().add("congestion window", ProbeKind::window_shortage)) {
    m_free_bytes.fill(core.parameters.core.transmit_buffer.count32());
}

void Scheduler::configure(QueuePair& qp) {
    const hca_qp_context& context = qp.context;
    qp.weight = std::max<std::uint8_t>(context.weight, 1);
    qp.priority = context.priority;
    qp.rate_limit = qp.congested_rate;
    if (context.rate_limit_mbps != 0) {
        const Rate wanted = Rate::mbps(context.rate_limit_mbps);
        qp.rate_limit = std::min(wanted, qp.congested_rate.value_or(wanted));
    }
    m_order->configure(qp);
}

void Scheduler::on_doorbell(QueuePair*& qp) {
    doorbells.pop();
    wake(*qp);
}

void Scheduler::wake(QueuePair& qp) {
    if (qp.flushes_sends()) {
        // Flushing sends nothing, so it must not wait for a lane that may never move again.
        m_needs.wqes->fetch_sends(qp);
    }
    if (qp.scheduled) {
        return;
    }
    if (m_core.calendar.profiler().enabled()) [[unlikely]] {
        report_prefetch(qp);
        report_windows(qp);
    }
    if (qp.can_transmit() ||
        (!qp.send_ring.waiting && qp.sends_to_fetch(m_core.parameters.core.wqe_prefetch) > 0)) {
        qp.scheduled = true;
        m_order->add(qp, m_core.calendar.now());
        if (m_order->next_deadline() != Time::never()) {
            watch_rates();
        }
        plan();
    }
}

void Scheduler::on_rate_allows() {
    m_order->expire(m_core.calendar.now());
    plan();
    watch_rates();
}

void Scheduler::watch_rates() {
    const Time now = m_core.calendar.now();
    const Time deadline = m_order->next_deadline();
    m_core.calendar.profiler().set_short(m_rate_probe, deadline != Time::never(), now);
    m_rate_timer.set(std::max(deadline, now), m_rate_probe);
}

void Scheduler::take_back(Grant grant) {
    QueuePair& qp = *grant.qp;
    if (!grant.has_buffer && qp.can_transmit()) {
        m_resumed.resize(m_core.parameters.link.lanes);
        m_resumed[grant.lane].push(&qp);
        m_resuming |= link::lane_bit(grant.lane);
        plan();
        return;
    }
    const std::uint32_t sent = grant.has_buffer ? m_grant_bytes - grant.bytes : 0;
    m_order->charge({&qp, grant.lane}, sent, m_core.calendar.now());
    qp.scheduled = false;
    free_buffer(grant.lane, grant.bytes);
    wake(qp);
}

void Scheduler::free_buffer(std::uint8_t lane, std::uint32_t bytes) {
    set_free_bytes(lane, m_free_bytes[lane] + bytes);
    plan();
}

void Scheduler::set_free_bytes(std::uint8_t lane, std::uint32_t bytes) {
    m_free_bytes[lane] = bytes;
    const LaneMask bit = link::lane_bit(lane);
    m_room = static_cast<LaneMask>(bytes >= m_grant_bytes ? m_room | bit : m_room & ~bit);
}

void Scheduler::report_buffer() const {
    const std::uint32_t least = std::ranges::min(m_free_bytes);
    m_buffer.hold(m_core.calendar, m_core.parameters.core.transmit_buffer.count() - least);
    m_buffer.stall(m_core.calendar, ((m_order->waiting() | m_resuming) & ~m_room) != 0);
}

/// It is waited for if all that the QP may fetch is still on its way, and no other has work.
void Scheduler::report_prefetch(const QueuePair& qp) const {
    if (qp.context.state != HCA_QP_RTS) {
        return;
    }
    const std::uint32_t limit = m_core.parameters.core.wqe_prefetch;
    const std::uint32_t unstarted = qp.requester.state().unstarted;
    const std::uint32_t ahead = qp.send_ring.requested - unstarted;
    m_prefetch.hold(m_core.calendar, std::min(ahead, limit));
    m_prefetch.stall(m_core.calendar, ahead >= limit && unstarted == qp.requests.tail() &&
                                          qp.send_ring.posted != qp.send_ring.requested &&
                                          !qp.can_transmit() && m_order->waiting() == 0);
}

/// Each is waited for if it holds this QP back, and no other has work.
void Scheduler::report_windows(const QueuePair& qp) const {
    if (qp.context.state != HCA_QP_RTS || qp.context.service != HCA_RC ||
        qp.requester.stand_in() != nullptr) {
        return;
    }
    Calendar& calendar = m_core.calendar;
    const transport::Requester& requester = qp.requester.model();
    const bool is_idle = !qp.can_transmit() && m_order->waiting() == 0;
    const transport::Limit limit = requester.limit_reached(qp.send_queue());
    m_window.resize(calendar, requester.window());
    m_window.hold(calendar, std::min(qp.packets_in_flight(), requester.window()));
    m_window.stall(calendar, is_idle && limit == transport::Limit::window);
    m_reads.resize(calendar, qp.context.max_rd_atomic);
    m_reads.hold(calendar, requester.reads_outstanding());
    m_reads.stall(calendar, is_idle && limit == transport::Limit::reads_and_atomics);
    calendar.profiler().set_short(m_congestion_probe,
                                  is_idle && requester.can_send(qp.send_queue()), calendar.now());
}

/// A resumed turn needs no place in the miss queue.
LaneMask Scheduler::lanes_to_serve() const {
    const LaneMask resuming = grants.output().blocked() ? 0 : m_resuming;
    return m_room & (resuming | (grants.blocked() ? 0 : m_order->waiting()));
}

void Scheduler::plan() {
    if (m_core.calendar.profiler().enabled()) [[unlikely]] {
        report_buffer();
    }
    if (!m_planned && lanes_to_serve() != 0) {
        m_planned = true;
        const Time start = std::max(m_core.calendar.now(), m_next_start);
        m_core.calendar.profiler().leg(doorbells.probe(), start);
        m_core.calendar.schedule(start, m_issue);
    }
}

void Scheduler::issue() {
    m_next_start = m_core.calendar.now() + m_interval;
    if ((m_room & m_resuming) != 0) [[unlikely]] {
        issue_resumed_turn();
    } else {
        issue_new_turn();
    }
    m_planned = false;
    plan();
}

void Scheduler::issue_new_turn() {
    const Turn turn = m_order->take(m_room);
    if (m_order->ready_at() > m_core.calendar.now()) [[unlikely]] {
        m_next_start = std::max(m_next_start, m_order->ready_at());
        grants.output().hold_until(m_order->ready_at());
    }
    auto& qp = static_cast<QueuePair&>(*turn.qp);
    const Ticket ticket = m_needs.caches.use_qp(qp.number);
    if (grants.passes(ticket)) [[likely]] {
        set_free_bytes(turn.lane, m_free_bytes[turn.lane] - m_grant_bytes);
        grants.send({&qp, m_grant_bytes, turn.lane}, ticket);
    } else {
        grants.send({&qp, 0, turn.lane, false}, ticket);
    }
}

void Scheduler::issue_resumed_turn() {
    const auto lane =
        static_cast<std::uint8_t>(std::countr_zero(static_cast<LaneMask>(m_room & m_resuming)));
    QueuePair* qp = m_resumed[lane].take();
    if (m_resumed[lane].empty()) {
        m_resuming ^= link::lane_bit(lane);
    }
    set_free_bytes(lane, m_free_bytes[lane] - m_grant_bytes);
    grants.output().send({qp, m_grant_bytes, lane});
}

}  // namespace hcasim::hca
