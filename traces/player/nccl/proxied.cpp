#include "traces/player/nccl/proxied.h"

#include <bit>
#include <cstring>
#include <utility>

#include "models/base/byte_sum.h"

namespace hcasim::traces::nccl {

void ProxyContext::post(host::QueuePair& qp, std::span<const host::SendRequest> requests) {
    outstanding += (requests.back().flags & HCA_SEND_SIGNALLED) != 0 ? 1 : 0;
    invariant(qp.post_sends(requests) == host::PostResult::ok, "a proxy's send queue has room");
}

void ProxyContext::post_receive(host::QueuePair& qp, std::uint64_t id,
                                std::span<const hca_sge> list) {
    ++outstanding;
    invariant(qp.post_receive(id, list) == host::PostResult::ok,
              "a proxy's receive queue has room");
}

void ProxyContext::note_message(std::uint32_t peer, Time posted, std::uint64_t bytes,
                                std::uint16_t label) const {
    if (bytes > 0) {
        tally.note_message(
            {rank, peer, posted + clock.skipped(), cpu->now() + clock.skipped(), bytes, label});
    }
}

void Buffer::store(host::Memory& memory, std::uint64_t number, const Slice& slice) const {
    if (slice.pieces.empty()) {
        return;
    }
    const Line line = Line::of(slice.protocol);
    // Each flag holds the low byte of the slice's number, from 1.
    std::vector wire(slice.wire_bytes(), static_cast<std::byte>(number + 1));
    std::uint64_t done = 0;
    for (const Piece& piece : slice.pieces) {
        for (const std::byte byte : piece.bytes) {
            wire[line.wire_offset(done++)] = byte;
        }
    }
    memory.write(slot(number), wire);
}

void Buffer::add_to(host::Memory& memory, std::uint64_t number, Slice& slice) const {
    if (slice.pieces.empty()) {
        return;
    }
    const Line line = Line::of(slice.protocol);
    std::vector<std::byte> wire(slice.wire_bytes());
    memory.read(slot(number), wire);
    memory.discard(slot(number), wire.size());
    std::uint64_t done = 0;
    for (Piece& piece : slice.pieces) {
        std::vector<std::byte> data(piece.bytes.size());
        for (std::byte& byte : data) {
            byte = wire[line.wire_offset(done++)];
        }
        add_bytes(data, piece.bytes);
    }
}

void Proxied::add_operation() {
    ++m_new_operations;
    ask_for_turn();
}

void Proxied::ask_for_turn() {
    if ((m_new_operations > 0 || can_post()) && !std::exchange(m_awaits_turn, true)) {
        m_context.turns.push(this);
        m_context.signal->notify();
    }
}

void Proxied::take_turn() {
    m_awaits_turn = false;
    if (m_new_operations > 0) {
        --m_new_operations;
        m_context.cpu->spend(m_context.options.proxy_start, host::Work::post);
    } else if (can_post()) {
        post();
    }
    ask_for_turn();
}

std::uint64_t Proxied::id_for(std::uint64_t slice, Purpose purpose) const {
    return std::bit_cast<std::uint64_t>(
        RequestId{m_index, static_cast<std::uint16_t>(slice % kSteps), purpose});
}

}  // namespace hcasim::traces::nccl
