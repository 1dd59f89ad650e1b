#include "rtl_bridge/blocks/scheduler_block.h"

namespace hcasim::rtl {

SchedulerBlock::SchedulerBlock(const Site& site)
    : m_channel(site.name().c_str(), site, Contract::of<SchedulerCommand, SchedulerResult>()) {}

void SchedulerBlock::start(hca::Arbitration policy) {
    if (policy != hca::Arbitration::round_robin) {
        m_channel.require(policy == hca::Arbitration::weighted ? Feature::weighted
                                                               : Feature::priority);
    }
    call({.op = SchedulerCommand::Op::start, .policy = policy});
}

void SchedulerBlock::configure(hca::Contender& qp) {
    if (qp.rate_limit) {
        m_channel.require(Feature::rate_limit);
    }
    const bool is_new = !m_slot_of.contains(qp.number);
    if (is_new) {
        m_slot_of[qp.number] = m_channel.take_slot();
        m_slots.push_back({&qp, {qp.number}});
    }
    call({.op = is_new ? SchedulerCommand::Op::open : SchedulerCommand::Op::configure,
          .slot = m_slot_of.at(qp.number),
          .attributes = {qp.lane, qp.weight, qp.priority, qp.rate_limit}});
}

void SchedulerBlock::add(hca::Contender& qp, Time /*now*/) {
    const std::uint16_t slot = m_slot_of.at(qp.number);
    m_slots[slot].wants_turn = true;
    call({SchedulerCommand::Op::add, slot});
}

hca::Turn SchedulerBlock::take(link::LaneMask room) {
    const SchedulerResult result = call({.op = SchedulerCommand::Op::take, .room = room});
    const auto [number, lane] = result.turn.value_or(SchedulerResult::Turn{});
    m_channel.expect(result.turn && number < m_slots.size() && m_slots[number].wants_turn,
                     "gives a turn to no QP that wants one");
    m_channel.expect((room & link::lane_bit(lane)) != 0, "gives a turn on a lane without room");
    Slot& slot = m_slots[number];
    slot.wants_turn = false;
    slot.lane = lane;
    return {slot.qp, lane};
}

void SchedulerBlock::charge(hca::Turn turn, std::uint32_t bytes, Time /*now*/) {
    call({.op = SchedulerCommand::Op::charge,
          .slot = m_slot_of.at(turn.qp->number),
          .bytes = bytes});
}

void SchedulerBlock::expire(Time /*now*/) {
    call({SchedulerCommand::Op::expire});
}

SchedulerResult SchedulerBlock::call(const SchedulerCommand& command) {
    using Op = SchedulerCommand::Op;
    Exchange& exchange = m_channel.begin(command);
    if (command.op != Op::start && command.op != Op::take && command.op != Op::expire) {
        exchange.qp = m_slots[command.slot].qp->number;
    }
    const SchedulerResult result = m_channel.decide(exchange, [&] {
        const SchedulerResult model = ask_model(command);
        if (model.turn) {
            exchange.qp = m_slots[model.turn->slot].qp->number;
        }
        exchange.expected.set_deadline(m_model->next_deadline());
        return model;
    });
    status() = {result.waiting,
                m_channel.lockstep() ? m_model->next_deadline() : m_channel.next_deadline(),
                m_channel.ready_at()};
    return result;
}

SchedulerResult SchedulerBlock::ask_model(const SchedulerCommand& command) {
    using Op = SchedulerCommand::Op;
    const Time now = m_channel.now();
    SchedulerResult result;
    switch (command.op) {
    case Op::start:
        m_model = std::make_unique<hca::LaneArbiters>(
            link::kMostVirtualLanes,
            [policy = command.policy] { return hca::make_arbiter(policy); });
        break;
    case Op::open:
    case Op::configure: {
        hca::Contender& qp = m_slots[command.slot].copy;
        qp.lane = command.attributes.lane;
        qp.weight = command.attributes.weight;
        qp.priority = command.attributes.priority;
        qp.rate_limit = command.attributes.rate_limit;
        m_model->configure(qp);
        break;
    }
    case Op::add:
        m_model->add(m_slots[command.slot].copy, now);
        break;
    case Op::take: {
        const hca::Turn turn = m_model->take(command.room);
        result.turn = {m_slot_of.at(turn.qp->number), turn.lane};
        break;
    }
    case Op::charge: {
        Slot& slot = m_slots[command.slot];
        m_model->charge({&slot.copy, slot.lane}, command.bytes, now);
        break;
    }
    case Op::expire:
        m_model->expire(now);
        break;
    }
    result.waiting = m_model->waiting();
    return result;
}

}  // namespace hcasim::rtl
