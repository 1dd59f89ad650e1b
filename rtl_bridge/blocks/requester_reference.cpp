#include "rtl_bridge/blocks/requester_reference.h"

#include <utility>

namespace hcasim::rtl {
namespace {

bool can_complete(transport::Requester copy, transport::SendQueue queue) {
    return copy.next_completion(queue).has_value();
}

}  // namespace

RequesterResult RequesterReference::apply(const RequesterCommand& command, std::uint16_t slot,
                                          transport::SendQueue queue, Time now) {
    using Op = RequesterCommand::Op;
    using transport::TimerAction;
    Qp& qp = slot == m_qps.size() ? m_qps.emplace_back() : m_qps[slot];
    RequesterResult result;
    switch (command.op) {
    case Op::open:
        qp.model = {command.attributes, command.first_psn, command.first_index};
        [[fallthrough]];
    case Op::configure:
        qp.model.configure(command.attributes, command.draining);
        qp.timeout = command.attributes.timeout;
        break;
    case Op::flush:
        qp.model.flush();
        break;
    case Op::post:
        break;
    case Op::transmit:
        result.packet = qp.model.next_packet(queue);
        break;
    case Op::response:
        result.actions = qp.model.on_response(queue, command.packet);
        break;
    case Op::complete:
        result.completion = qp.model.next_completion(queue);
        break;
    case Op::expire:
        result.actions = qp.model.on_timeout(queue);
        break;
    }

    const TimerAction timer = result.timer();
    if (timer == TimerAction::start_rnr_delay) {
        set_timer(slot, now + command.packet.syndrome.rnr_delay());
    } else if (timer == TimerAction::start_ack_timeout && qp.timeout != 0) {
        set_timer(slot, now + transport::ack_timeout(qp.timeout) + command.lateness);
    } else if (timer != TimerAction::keep || command.op == Op::open || command.op == Op::flush ||
               command.op == Op::expire) {
        set_timer(slot, Time::never());
    }
    result.state = {slot, qp.model.can_send(queue), can_complete(qp.model, queue),
                    qp.model.state()};
    return result;
}

void RequesterReference::set_timer(std::uint16_t slot, Time deadline) {
    m_timers.erase({std::exchange(m_qps[slot].deadline, deadline), slot});
    if (deadline != Time::never()) {
        m_timers.emplace(deadline, slot);
    }
}

Time RequesterReference::next_deadline() const {
    return m_timers.empty() ? Time::never() : m_timers.begin()->first;
}

std::optional<std::uint16_t> RequesterReference::due(Time now) const {
    return next_deadline() <= now ? std::optional{m_timers.begin()->second} : std::nullopt;
}

}  // namespace hcasim::rtl
