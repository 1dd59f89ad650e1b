#include "traces/player/nccl/collnet_end.h"

namespace hcasim::traces::nccl {
namespace {

/// The sends and receives that may be outstanding together.
constexpr std::uint32_t kMostRequests = 32;

}  // namespace

/// With half the quota in a fragment, one can go while the sum of another comes back.
CollNetEnd::CollNetEnd(ProxyContext& context, const End& end, std::uint32_t index, Buffer buffer,
                       std::uint64_t quota, std::uint32_t mtu)
    : Proxied(context, end, index),
      m_addends(buffer),
      m_sums{buffer.end(), buffer.stride},
      m_quota(quota),
      m_fragment_bytes(
          static_cast<std::uint32_t>(std::max<std::uint64_t>(quota / 2 / mtu, 1) * mtu)) {}

host::QpInit CollNetEnd::qp_init() const {
    return {.send_depth = kMostRequests, .receive_depth = kMostRequests};
}

void CollNetEnd::publish(const Slice& slice, Time when) {
    m_addends.store(m_context.memory, m_written, slice);
    m_slots[m_written++ % kSteps] = {static_cast<std::uint32_t>(slice.bytes), slice.label};
    m_context.alarm.at(when + m_context.options.flag_latency, m_on_filled);
}

void CollNetEnd::on_filled() {
    ++m_filled;
    ask_for_turn();
}

std::uint32_t CollNetEnd::next_fragment_bytes() const {
    const Slot& slot = m_slots[m_posted % kSteps];
    return std::min(m_fragment_bytes, slot.bytes - slot.sent);
}

bool CollNetEnd::can_post() const {
    return m_posted < std::min(m_filled, m_released + kSteps) &&
           m_requests_under_way + 2 <= kMostRequests &&
           m_bytes_under_way + next_fragment_bytes() <= m_quota;
}

void CollNetEnd::post() {
    Slot& slot = m_slots[m_posted % kSteps];
    if (slot.sent == 0) {
        m_context.cpu->spend(m_context.options.proxy_post, host::Work::post);
        slot.posted = m_context.cpu->now();
    }
    const std::uint32_t bytes = next_fragment_bytes();
    const std::size_t entries = bytes > 0 ? 1 : 0;
    const hca_sge sum{m_sums.slot(m_posted) + slot.sent, bytes, m_context.gpu_key};
    const hca_sge addend{m_addends.slot(m_posted) + slot.sent, bytes, m_context.gpu_key};
    const host::SendRequest send{.id = id_for(m_posted, Purpose::data), .list = {&addend, entries}};
    m_context.post_receive(*m_qps.front(), send.id, {&sum, entries});
    m_context.post(*m_qps.front(), {&send, 1});
    m_requests_under_way += 2;
    m_bytes_under_way += bytes;
    slot.sent += bytes;
    m_posted += slot.sent == slot.bytes ? 1 : 0;
}

void CollNetEnd::on_completion(RequestId id, const hca_cqe& cqe) {
    --m_requests_under_way;
    if (host::is_receive(cqe)) {
        Slot& slot = m_slots[id.slot];
        m_bytes_under_way -= cqe.length;
        slot.summed += cqe.length;
        if (slot.summed == slot.bytes) {
            m_context.note_message(m_end.peer, slot.posted, slot.bytes, slot.label);
            m_context.tell_gpu(m_on_freed);
        }
    }
    ask_for_turn();
}

void CollNetEnd::on_freed() {
    ++m_freed;
    on_room();
    on_data();
}

void CollNetEnd::take(Slice& slice) {
    m_sums.add_to(m_context.memory, m_taken++, slice);
    m_context.alarm.at(m_context.alarm.now() + m_context.options.flag_latency, m_on_released);
}

void CollNetEnd::on_released() {
    ++m_released;
    ask_for_turn();
}

}  // namespace hcasim::traces::nccl
