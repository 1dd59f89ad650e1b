#include "host_if/tcp/connection.h"

#include <bit>

namespace hcasim::host::tcp {
namespace {

Preamble preamble_in(const std::vector<std::byte>& bytes) {
    std::array<std::byte, sizeof(Preamble)> first{};
    std::copy_n(bytes.begin(), first.size(), first.begin());
    return std::bit_cast<Preamble>(first);
}

}  // namespace

Connection::Connection(const Context& context, Socket socket)
    : m_context(context), m_socket(socket), m_sender(context.parameters, context.mss) {}

void Connection::send(const Message& message) {
    m_outgoing.push_back({m_sender.end(), message});
    m_sender.append(sizeof(Preamble) + message.preamble.length);
}

std::optional<Connection::Segment> Connection::take_segment(Time now) {
    const std::optional<std::uint64_t> begin = m_sender.next();
    if (!begin) {
        return std::nullopt;
    }
    const Outgoing& outgoing =
        *std::prev(std::ranges::upper_bound(m_outgoing, *begin, {}, &Outgoing::begin));
    const Block block{*begin, std::min(*begin + m_context.mss, outgoing.end())};
    const std::uint64_t body = outgoing.begin + sizeof(Preamble);
    const std::uint64_t first = std::max(block.begin, body);
    const Segment segment{block, block.begin < body ? &outgoing.message.preamble : nullptr,
                          outgoing.message.address + (first - body),
                          static_cast<std::uint32_t>(block.end - first),
                          block.begin < m_sender.unsent()};
    ++(segment.resent ? m_context.counters.retransmitted_segments
                      : m_context.counters.data_segments);
    m_sender.on_sent(block, now);
    return segment;
}

void Connection::retire() {
    while (!m_outgoing.empty() && m_outgoing.front().end() <= m_sender.acknowledged()) {
        const std::uint64_t id = m_outgoing.front().message.id;
        m_outgoing.pop_front();
        m_context.listener.on_acknowledged(m_socket, id);
    }
}

std::optional<Block> Connection::receive(Block block, std::vector<std::byte> bytes) {
    if (block.end <= m_received) {
        return std::nullopt;
    }
    m_undelivered.try_emplace(block.begin, Incoming{block.end, std::move(bytes)});
    if (block.begin > m_received) {
        return m_early.add(block);
    }
    m_received = m_early.first_gap(block.end);
    m_early.drop_until(m_received);
    return std::nullopt;
}

std::pair<std::uint64_t, std::uint32_t> Connection::deliverable() const {
    std::uint64_t bytes = 0;
    std::uint32_t messages = 0;
    std::uint64_t message_end = m_message_end;
    for (auto next = m_undelivered.begin(); next != m_undelivered.end() && next->first < m_received;
         ++next) {
        const auto& [begin, segment] = *next;
        if (begin == message_end) {
            message_end += sizeof(Preamble) + preamble_in(segment.bytes).length;
        }
        bytes += segment.end - begin;
        messages += segment.end == message_end ? 1 : 0;
    }
    return {bytes, messages};
}

void Connection::deliver() {
    while (!m_undelivered.empty() && m_undelivered.begin()->first < m_received) {
        const auto entry = m_undelivered.extract(m_undelivered.begin());
        const auto& [end, bytes] = entry.mapped();
        std::size_t skipped = 0;
        if (entry.key() == m_message_end) {
            skipped = sizeof(Preamble);
            m_preamble = preamble_in(bytes);
            m_message_end += skipped + m_preamble.length;
            m_landing = m_context.listener.place(m_socket, m_preamble);
        }
        const auto length = static_cast<std::uint32_t>(end - entry.key() - skipped);
        m_context.counters.received_bytes += length;
        if (m_context.carries_bytes && length > 0) {
            const std::uint64_t address =
                m_landing + m_preamble.length - (m_message_end - end) - length;
            m_context.memory.write(address, std::span(bytes).subspan(skipped));
            m_context.memory.announce_write(address, length);
        }
        if (end == m_message_end) {
            m_context.listener.on_message(m_socket, m_preamble, m_landing);
        }
    }
}

}  // namespace hcasim::host::tcp
