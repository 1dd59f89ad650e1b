#include "traces/player/nccl/sender.h"

namespace hcasim::traces::nccl {

Buffer Sender::buffer_for(Protocol protocol) const {
    const std::uint64_t in_host = area::kLlBuffers + std::uint64_t{m_index} * kSteps * kLlStepBytes;
    return protocol == Protocol::ll ? Buffer::at(in_host, kLlStepBytes) : m_buffer;
}

void Sender::publish(const Slice& slice, Time when) {
    buffer_for(slice.protocol).store(m_context.memory, m_written, slice);
    m_slots[m_written++ % kSteps] = {slice.protocol, static_cast<std::uint32_t>(slice.bytes),
                                     slice.label};
    const Time relay = m_is_relayed ? m_context.relay_latency : Time{};
    m_context.alarm.at(when + relay + m_context.options.flag_latency, m_on_filled);
}

void Sender::on_filled() {
    ++m_filled;
    ask_for_turn();
}

ClearToSend Sender::next_offer() const {
    return m_context.memory.load<ClearToSend>(area::kOffers +
                                              area::offer_offset(m_index, m_posted));
}

bool Sender::can_post() const {
    return m_posted < m_filled && next_offer().number == m_posted + 1;
}

void Sender::post() {
    const WireRules& rules = m_context.rules;
    const ClearToSend offer = next_offer();
    Slot& slot = m_slots[m_posted % kSteps];
    const std::uint64_t bytes = Line::of(slot.protocol).wire_bytes(slot.bytes);
    invariant(bytes <= offer.bytes, "a slice fits the slot that its receiver offers");
    m_context.cpu->spend(m_context.options.proxy_post, host::Work::post);
    slot.posted = m_context.cpu->now();
    slot.parts_left = rules.parts();
    for (std::uint32_t part = 0; part < rules.parts(); ++part) {
        const auto [offset, length] = rules.part_of(bytes, part);
        const hca_sge source{buffer_for(slot.protocol).slot(m_posted) + offset, length,
                             slot.protocol == Protocol::ll ? m_context.ll_key : m_context.gpu_key};
        host::SendRequest last{.id = id_for(m_posted, Purpose::data),
                               .opcode = HCA_WR_WRITE_WITH_IMMEDIATE,
                               .list = {&source, length > 0 ? 1U : 0U},
                               .remote_address = offer.address + offset,
                               .rkey = offer.key,
                               .immediate = static_cast<std::uint32_t>(bytes)};
        host::QueuePair& qp = *m_qps[rules.qp_of(m_posted, part)];
        if (rules.parts_immediate(bytes)) {
            host::SendRequest data = last;
            data.opcode = HCA_WR_WRITE;
            data.flags = 0;
            last.list = {};
            m_context.post(qp, std::array{data, last});
        } else {
            m_context.post(qp, {&last, 1});
        }
    }
    ++m_posted;
}

void Sender::on_completion(RequestId id, const hca_cqe& /*cqe*/) {
    --m_slots[id.slot].parts_left;
    for (; m_completed < m_posted && m_slots[m_completed % kSteps].parts_left == 0; ++m_completed) {
        const Slot& slot = m_slots[m_completed % kSteps];
        m_context.note_message(m_end.peer, slot.posted, slot.bytes, slot.label);
        m_context.tell_gpu(m_on_freed);
    }
}

void Sender::on_freed() {
    ++m_freed;
    on_room();
}

}  // namespace hcasim::traces::nccl
