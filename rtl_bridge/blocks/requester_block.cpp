#include "rtl_bridge/blocks/requester_block.h"

#include <fmt/format.h>

namespace hcasim::rtl {

RequesterBlock::RequesterBlock(const Site& site, double jitter, Random noise)
    : m_channel(site.name().c_str(), site,
                Contract::of<RequesterCommand, RequesterResult, RequesterAsk, RequesterAnswer>()),
      m_jitter(jitter),
      m_noise(noise),
      m_timer(site.harness.calendar, Callback<>::to<&RequesterBlock::on_deadline>(this)) {
    m_channel.on_caught_up(Callback<>::to<&RequesterBlock::watch_deadline>(this));
}

transport::RequesterStandIn& RequesterBlock::add(std::uint32_t qp, Callback<> on_timeout) {
    RequesterSlot& slot = m_slots.emplace_back(*this, m_channel.take_slot(), qp, on_timeout);
    slot.open({}, {}, 0);
    return slot;
}

RequesterResult RequesterBlock::call(RequesterSlot& slot, RequesterCommand command) {
    // A draw is used up only if a timer starts, as it is in the model.
    Random after_draw = m_noise;
    command.lateness = transport::ack_lateness(slot.timeout(), m_jitter * after_draw.uniform());
    command.slot = slot.number();
    command.tail = slot.queue().tail;
    const RequesterResult result = decide(&slot, command);
    if (result.timer() == transport::TimerAction::start_ack_timeout && slot.timeout() != 0) {
        m_noise = after_draw;
    }
    m_channel.expect(result.state && result.state->slot == command.slot,
                     "gives no state for the command's slot");
    return result;
}

/// An EXPIRE has no slot unless the model, in lockstep, knows which is due.
RequesterResult RequesterBlock::decide(RequesterSlot* slot, const RequesterCommand& command) {
    Exchange& exchange = m_channel.begin(command);
    exchange.answer = [this](const Bits& ask) {
        return answer(ask);
    };
    if (slot != nullptr) {
        exchange.qp = slot->qp();
    }
    if (command.op == RequesterCommand::Op::response) {
        exchange.packet = command.packet;
    }
    const RequesterResult result = m_channel.decide(exchange, [&] {
        RequesterResult model;
        if (slot != nullptr) {
            model = m_reference.apply(command, slot->number(), slot->queue(), exchange.stamp);
        }
        if (model.packet) {
            exchange.packet = model.packet->header;
        }
        exchange.expected.latest_deadline = m_reference.next_deadline();
        return model;
    });
    watch_deadline();
    return result;
}

Bits RequesterBlock::answer(const Bits& ask) {
    const auto [slot, index] = Codec::unpack<RequesterAsk>(ask);
    const transport::WorkRequest* request =
        slot < m_slots.size() ? m_slots[slot].find(index) : nullptr;
    if (request == nullptr) {
        throw BlockFault(
            fmt::format("asks for WQE {} of slot {}, which has none such", index, slot));
    }
    return Codec::pack(RequesterAnswer{*request}).bits;
}

void RequesterBlock::export_wqe(std::uint16_t slot, std::uint32_t index,
                                const transport::WorkRequest& request) {
    const Site& site = m_channel.site();
    if (site.harness.vectors) [[unlikely]] {
        site.harness.vectors->write_wqe(
            site.name(), m_channel.contract(),
            {Codec::pack(RequesterAsk{slot, index}), Codec::pack(RequesterAnswer{request}).bits});
    }
}

/// In lockstep the block gets an EXPIRE at its own deadline too, so a timer that is early shows.
void RequesterBlock::watch_deadline() {
    const Time deadline = std::min(m_channel.next_deadline(), m_reference.next_deadline());
    m_timer.set(std::max(deadline, m_channel.now()));
}

void RequesterBlock::on_deadline() {
    const std::optional<std::uint16_t> due = m_reference.due(m_channel.now());
    const RequesterResult result =
        decide(due ? &m_slots[*due] : nullptr, {.op = RequesterCommand::Op::expire});
    if (result.state && result.actions) {
        m_channel.expect(result.state->slot < m_slots.size(), "names a slot that is not open");
        m_slots[result.state->slot].expire(*result.actions, *result.state);
    }
}

}  // namespace hcasim::rtl
