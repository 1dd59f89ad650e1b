#include "traces/player/nccl/receiver.h"

#include <algorithm>

namespace hcasim::traces::nccl {
namespace {

/// One clear-to-send in so many is signalled, which frees the send queue of them all.
constexpr std::uint32_t kOffersPerCompletion = 256;

}  // namespace

host::QpInit Receiver::qp_init() const {
    return {.send_depth = 2 * kOffersPerCompletion,
            .receive_depth = kSteps,
            .max_inline = m_context.options.variables.uses_inline * kClearToSendBytes};
}

void Receiver::expect(std::int64_t slices, const Format& format) {
    m_announced += slices;
    if (slices > 0) {
        m_expected.push({m_announced, format.protocol, format.window, format.group});
        add_operation();
    } else if (slices < 0) {
        invariant(m_announced > m_offered, "no slot has been offered for a slice that is left out");
        m_expected.at(m_expected.tail() - 1).end = m_announced;
    }
}

bool Receiver::can_offer() const {
    return !m_expected.empty() &&
           m_offered < std::min(m_released, m_completed) + m_expected.front().window;
}

void Receiver::post() {
    if (m_flushes_due > 0) {
        flush();
    } else {
        offer();
    }
}

/// NCCL offers and flushes a group of receives at once. Each has its own packets here, and its
/// share of the time.
void Receiver::spend_on(const Slot& slot) const {
    m_context.cpu->spend(m_context.options.proxy_post / slot.group, host::Work::post);
}

void Receiver::offer() {
    const WireRules& rules = m_context.rules;
    Slot& slot = m_slots[m_offered % kSteps];
    slot = {m_expected.front().protocol, m_expected.front().group, false, rules.parts()};
    spend_on(slot);
    for (std::uint32_t part = 0; part < rules.parts(); ++part) {
        m_context.post_receive(*m_qps[rules.qp_of(m_offered, part)], id_for(0, Purpose::data), {});
    }

    const hca_sge source{area::kStaging + area::offer_offset(m_index, m_offered), kClearToSendBytes,
                         m_context.control_key};
    m_context.memory.store(source.address, ClearToSend{m_buffer.slot(m_offered), m_end.slot_bytes,
                                                       m_context.gpu_key, m_offered + 1});
    const int flags = (m_offered % kOffersPerCompletion == 0 ? HCA_SEND_SIGNALLED : 0) |
                      (m_context.options.variables.uses_inline != 0 ? HCA_SEND_INLINE : 0);
    const host::SendRequest write{
        .id = id_for(m_offered, Purpose::offer),
        .opcode = HCA_WR_WRITE,
        .flags = static_cast<std::uint8_t>(flags),
        .list = {&source, 1},
        .remote_address = area::kOffers + area::offer_offset(m_end.peer_index, m_offered),
        .rkey = m_context.control_key};
    m_context.post(*m_qps.front(), {&write, 1});
    if (++m_offered == m_expected.front().end) {
        m_expected.pop();
    }
}

/// A read from the GPU's memory completes only after the writes before it have got there.
void Receiver::flush() {
    std::uint64_t slice = m_completed;
    while (!m_slots[slice % kSteps].needs_flush) {
        ++slice;
    }
    m_slots[slice % kSteps].needs_flush = false;
    --m_flushes_due;
    spend_on(m_slots[slice % kSteps]);
    const hca_sge target{area::kFlushed, 1, m_context.control_key};
    const host::SendRequest read{.id = id_for(slice, Purpose::flush),
                                 .opcode = HCA_WR_READ,
                                 .list = {&target, 1},
                                 .remote_address = m_buffer.slot(slice),
                                 .rkey = m_context.gpu_key};
    m_context.post(*m_context.flush_qp, {&read, 1});
}

/// Its receives are all alike, and each QP's complete in order.
std::uint64_t Receiver::next_slice_of(std::uint32_t qp) {
    const WireRules& rules = m_context.rules;
    const std::uint32_t index = qp - m_qps.front()->number();
    m_receives_done.resize(rules.qps());
    return (m_receives_done[index]++ * rules.qps() + index) / rules.parts();
}

void Receiver::on_completion(RequestId id, const hca_cqe& cqe) {
    if (id.purpose == Purpose::offer) {
        return;
    }
    Slot& slot = m_slots[id.purpose == Purpose::data ? next_slice_of(cqe.qp) % kSteps : id.slot];
    if (id.purpose == Purpose::data && slot.parts_left == 1 &&
        m_context.rules.flushes(slot.protocol, cqe.immediate)) {
        slot.needs_flush = true;
        ++m_flushes_due;
    } else {
        --slot.parts_left;
    }
    for (; m_completed < m_offered && m_slots[m_completed % kSteps].parts_left == 0;
         ++m_completed) {
        m_context.tell_gpu(m_on_told);
    }
    ask_for_turn();
}

void Receiver::on_told() {
    ++m_told;
    on_data();
}

void Receiver::on_landing(std::uint64_t address, std::uint32_t length) {
    const std::uint64_t number = (address - m_buffer.address) / m_buffer.stride;
    m_slots[number].landed += length;
    if (m_awaited > 0 && number == m_taken % kSteps && m_slots[number].landed >= m_awaited) {
        m_awaited = 0;
        m_context.alarm.at(m_context.alarm.now(), m_wake_gpu);
    }
}

bool Receiver::has_landed(const Slice& slice, std::uint64_t bytes) const {
    if (m_taken < m_told) {
        return true;
    }
    if (slice.protocol == Protocol::simple || slice.bytes == 0) {
        return false;
    }
    // Until a slot is offered again, it has the count of the slice before.
    const bool has_enough = m_taken < m_offered && m_slots[m_taken % kSteps].landed >= bytes;
    m_awaited = has_enough ? 0 : bytes;
    return has_enough;
}

void Receiver::take(Slice& slice) {
    m_buffer.add_to(m_context.memory, m_taken++, slice);
    m_awaited = 0;
    m_context.alarm.at(m_context.alarm.now() + m_context.options.flag_latency, m_on_released);
}

void Receiver::on_released() {
    ++m_released;
    ask_for_turn();
}

}  // namespace hcasim::traces::nccl
