#include "models/hca/host/doorbell_unit.h"

#include "models/abi/register_map.h"

namespace hcasim::hca {

DoorbellUnit::DoorbellUnit(const sc_core::sc_module_name& name, Core& core, CommandUnit& commands,
                           EventUnit& events)
    : sc_module(name),
      writes("writes", core.calendar,
             core.timing(&CoreParameters::doorbell, "doorbell", "nic.doorbell.depth"),
             Callback<pcie::RegisterWrite&>::to<&DoorbellUnit::decode>(this)),
      send_doorbells("send_doorbells", {}),
      m_core(core),
      m_commands(commands),
      m_events(events) {}

std::uint32_t DoorbellUnit::write_limit(std::uint64_t offset) const {
    const abi::Register* entry = abi::find_register(abi::kHostRegisters, offset);
    if (entry == nullptr || !entry->is_writable() || offset % 8 != 0) {
        return 0;
    }
    if (entry->address == HCA_REG_BLUEFLAME) {
        return offset == entry->address ? entry->bytes : 0;
    }
    return 8;
}

std::optional<std::uint64_t> DoorbellUnit::read(std::uint64_t offset) const {
    if (EventUnit::is_in_table(offset) && offset % 8 == 0) {
        return m_events.read_table(offset);
    }
    switch (offset) {
    case HCA_REG_VERSION:
        return HCA_ABI_VERSION;
    case HCA_REG_COMMAND_RING:
        return m_commands.ring_address();
    case HCA_REG_MSIX_PENDING:
        return m_events.pending();
    default:
        return std::nullopt;
    }
}

void DoorbellUnit::decode(pcie::RegisterWrite& write) {
    writes.pop();
    const auto number = static_cast<std::uint32_t>(write.value >> 32);
    const auto count = static_cast<std::uint32_t>(write.value);
    switch (write.offset) {
    case HCA_REG_COMMAND_RING:
        m_commands.set_ring(write.value);
        break;
    case HCA_REG_COMMAND_DOORBELL:
        m_commands.ring_doorbell(count);
        break;
    case HCA_REG_SEND_DOORBELL:
    case HCA_REG_BLUEFLAME:
        ring_send(number, count, write.block);
        break;
    case HCA_REG_RECEIVE_DOORBELL:
        ring_receive(number, count);
        break;
    case HCA_REG_SRQ_DOORBELL: {
        ReceiveQueue* srq = m_core.contexts.srq(number);
        if (srq != nullptr && srq->ring.ring_doorbell(count)) {
            m_core.signal.fetch_receives(*srq);
        }
        break;
    }
    case HCA_REG_ARM_CQ:
        m_events.arm(number, count, Arming::any);
        break;
    case HCA_REG_ARM_CQ_SOLICITED:
        m_events.arm(number, count, Arming::solicited);
        break;
    case HCA_REG_FUNCTION_RESET:
        m_commands.request_reset();
        break;
    case HCA_REG_CONTEXT_MEMORY:
        m_core.caches.set_backing(write.value);
        break;
    default:
        m_events.write_table(write.offset, write.value);
    }
}

QueuePair* DoorbellUnit::live_qp(std::uint32_t number) {
    QueuePair* qp = m_core.contexts.qp(number);
    return qp == nullptr || qp->context.state == HCA_QP_RESET ? nullptr : qp;
}

void DoorbellUnit::ring_send(std::uint32_t number, std::uint32_t count,
                             std::span<const std::byte> wqe) {
    QueuePair* qp = live_qp(number);
    if (qp == nullptr) {
        return;
    }
    HostRing& ring = qp->send_ring;
    if (send_doorbells.blocked() && ring.layout.doorbell_record != 0) {
        ++m_core.counters.dropped_doorbells;
        m_core.signal.read_send_record(*qp);
        return;
    }
    const bool is_only_news = count == ring.posted + 1 && qp->requests.tail() == ring.posted;
    if (!ring.ring_doorbell(count)) {
        m_core.signal.fatal(*qp);
        return;
    }
    if (is_only_news && !wqe.empty()) {
        take_wqe(*qp, wqe);
    }
    send_doorbells.send(qp);
}

/// The WQE is kept only if it could be used at once. Otherwise it is fetched, like any other.
void DoorbellUnit::take_wqe(QueuePair& qp, std::span<const std::byte> wqe) {
    const bool usable = qp.context.state == HCA_QP_RTS && is_whole_send(wqe) &&
                        wqe.size() <= qp.send_ring.layout.stride &&
                        qp.sends_to_fetch(m_core.parameters.core.wqe_prefetch) > 0;
    if (usable && m_core.caches.done(m_core.caches.use_qp(qp.number))) {
        ++m_core.counters.blueflame_wqes;
        ++qp.send_ring.requested;
        decode_send(wqe, m_core.contexts, qp.context.pd, qp.requests.push(), qp.sends.push());
        if (!qp.can_request()) {
            // It may be a faulty one, which completes without being sent.
            m_core.signal.settle(qp);
        }
    }
}

void DoorbellUnit::ring_receive(std::uint32_t number, std::uint32_t count) {
    QueuePair* qp = live_qp(number);
    if (qp == nullptr || qp->context.srq != 0) {
        return;
    }
    if (qp->own_receives.ring.ring_doorbell(count)) {
        m_core.signal.fetch_receives(qp->own_receives);
    } else {
        m_core.signal.fatal(*qp);
    }
}

}  // namespace hcasim::hca
