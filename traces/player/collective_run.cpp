#include "traces/player/collective_run.h"

#include <utility>

namespace hcasim::traces {
namespace {

/// Buffers that are offered so early hide the handshake.
constexpr std::uint32_t kReceivesAhead = 4;
/// Enough for twice the widest window.
constexpr unsigned kPieceBits = 12;

}  // namespace

CollectiveRun::CollectiveRun(const CollectiveSchedule& schedule, const Operation& operation,
                             std::uint32_t index, std::uint32_t rank, CollectiveHost& host,
                             Shortcut* shortcut)
    : m_schedule(schedule),
      m_number(operation.index),
      m_index(index),
      m_rank(rank),
      m_host(host),
      m_shortcut(shortcut) {
    if (host.messenger().carries_bytes()) {
        m_total = Pattern::sum_of(schedule.members());
    }
}

std::uint32_t CollectiveRun::tag_of(std::uint32_t piece) const {
    return kCollectiveTag | m_number << kPieceBits | piece % (1U << kPieceBits);
}

void CollectiveRun::open_pieces() {
    while (m_next_piece < pieces() &&
           (m_open.empty() || m_next_piece - m_open.begin()->first < m_schedule.window())) {
        const std::uint64_t number = m_next_piece++;
        OpenPiece& open = m_open[number];
        open.piece = m_schedule.piece(number, m_rank);
        open.size = open.piece.size();
        if (m_shortcut != nullptr) {
            open.size = m_shortcut->size_of(static_cast<std::uint32_t>(number), open.size);
        }
        if (m_total) {
            open.contents.emplace(open.piece, m_rank, mix(m_number, number));
        }
        // At first the peers wait for this rank's buffers. Later they wait for its data.
        post_receives(static_cast<std::uint32_t>(number), open);
        if (advance(static_cast<std::uint32_t>(number), open)) {
            m_open.erase(number);
        }
    }
}

void CollectiveRun::post_receives(std::uint32_t number, OpenPiece& open) {
    // Receives that follow each other come from different peers, all at once.
    for (bool follows_receive = false; open.posted < open.size; ++open.posted) {
        const Transfer transfer = open.piece.at(open.posted);
        if (!transfer.is_send()) {
            if (open.receives_open >= kReceivesAhead && !follows_receive) {
                break;
            }
            ++open.receives_open;
            m_host.messenger().receive({m_index, number, open.posted, Ticket::Side::receive},
                                       {open.piece.rank_of(transfer), tag_of(number)},
                                       open.piece.bytes_of(transfer));
        }
        follows_receive = !transfer.is_send();
    }
    if (m_shortcut != nullptr) {
        m_shortcut->on_posted(number, open.posted);
    }
}

bool CollectiveRun::advance(std::uint32_t number, OpenPiece& open) {
    const Piece& piece = open.piece;
    const bool is_short = m_shortcut != nullptr && m_shortcut->has_short_messages();
    if (is_short) {
        open.size = m_shortcut->size_of(number, open.size);
    }
    for (; open.next < open.size; ++open.next) {
        const Transfer transfer = piece.at(open.next);
        const std::uint64_t bytes = piece.bytes_of(transfer);
        if (transfer.is_send()) {
            ++open.sends_open;
            open.last_receiver = piece.rank_of(transfer);
            if (m_shortcut != nullptr) {
                m_shortcut->on_send(m_rank, open.last_receiver, bytes);
            }
            m_host.messenger().send(
                {m_index, number, open.next, Ticket::Side::send, is_short}, open.last_receiver,
                tag_of(number), bytes,
                open.contents ? open.contents->bytes_of(piece, transfer.blocks).first(bytes)
                              : std::span<const std::byte>{});
            continue;
        }
        const auto arrival = open.arrived.extract(open.next);
        if (arrival.empty()) {
            break;
        }
        --open.receives_open;
        open.bytes_received += bytes;
        if (is_short) {
            m_shortcut->on_received(m_rank);
        }
        if (open.contents) {
            open.contents->take(piece, transfer, arrival.mapped());
        }
    }
    post_receives(number, open);
    const bool is_over = open.next == open.size && open.sends_open == 0;
    if (is_over && open.contents) {
        m_host.messenger().note_result(open.contents->is_right(m_schedule, piece, *m_total),
                                       open.bytes_received);
    }
    return is_over;
}

void CollectiveRun::on_finished(Ticket ticket) {
    // A ticket has only the low half of the number.
    const std::uint64_t oldest = m_open.begin()->first;
    const std::uint64_t number = oldest + (ticket.piece - static_cast<std::uint32_t>(oldest));
    OpenPiece& open = m_open.at(number);
    if (ticket.side == Ticket::Side::send) {
        --open.sends_open;
    } else {
        const Transfer transfer = open.piece.at(ticket.step);
        if (std::exchange(ticket.side, Ticket::Side::sum) == Ticket::Side::receive &&
            transfer.action == Transfer::Action::add &&
            m_host.add_up(open.piece.bytes_of(transfer), ticket)) {
            return;
        }
        open.arrived[ticket.step] = m_host.messenger().take_bytes(ticket);
    }
    if (advance(ticket.piece, open)) {
        m_open.erase(number);
        if (m_shortcut != nullptr) {
            m_shortcut->on_piece_over(m_rank, m_next_piece < pieces());
        }
        open_pieces();
    }
}

std::uint32_t CollectiveRun::awaited_peer() const {
    if (m_open.empty()) {
        return m_rank;
    }
    const OpenPiece& open = m_open.begin()->second;
    return open.next < open.size ? open.piece.rank_of(open.piece.at(open.next))
                                 : open.last_receiver;
}

}  // namespace hcasim::traces
