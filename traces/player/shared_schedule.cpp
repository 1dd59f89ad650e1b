#include "traces/player/shared_schedule.h"

#include <numeric>

namespace hcasim::traces {
namespace {

/// With longer ones, a collective has too few steps to show a pace.
constexpr std::uint64_t kLongestShortMessage = 8 << 20;
/// In so long a ring, the pause between two pieces no longer counts.
constexpr std::uint32_t kLeastStepsOfALongRing = 60;
/// From one mark to the next, for each member. Short steps are many, to even out unlike hops.
constexpr std::uint64_t kBytesBetweenMarks = 2 << 20;
constexpr std::uint64_t kMostStepsBetweenMarks = 64;

}  // namespace

Traffic Meter::of(std::uint32_t rank, std::uint32_t peer, std::uint64_t bytes) const {
    Traffic traffic{1, bytes};
    if (whereabouts.share_a_server(rank, peer)) {
        traffic.near_bytes = bytes;
        return traffic;
    }
    const bool is_eager = bytes <= settings.options.eager_limit.count();
    const std::uint32_t stripes = is_eager ? 1 : settings.options.qps;
    for (std::uint32_t stripe = 0; stripe < stripes; ++stripe) {
        const std::uint64_t own = bytes * (stripe + 1) / stripes - bytes * stripe / stripes;
        traffic.packets += std::max<std::uint64_t>(divide_up(own, settings.mtu), 1);
    }
    traffic.protocol_messages = is_eager ? 0 : 1;
    traffic.far_bytes = bytes + traffic.protocol_messages * Endpoint::kInlineBytes;
    return traffic;
}

Traffic Meter::of(const CollectiveSchedule& schedule) const {
    // A piece of each kind, and how many there are.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<std::uint64_t, std::int64_t>> kinds;
    for (std::uint64_t number = 0; number < schedule.pieces(); ++number) {
        auto& [example, count] =
            kinds[{number % schedule.distinct_pieces(), schedule.bytes_of_piece(number)}];
        example = number;
        ++count;
    }
    Traffic total;
    for (const auto& [kind, pieces] : kinds) {
        for (const std::uint32_t rank : schedule.members().ranks) {
            const Piece piece = schedule.piece(pieces.first, rank);
            for (std::uint32_t index = 0; index < piece.size(); ++index) {
                if (const Transfer transfer = piece.at(index); transfer.is_send()) {
                    total.add(of(rank, piece.rank_of(transfer), piece.bytes_of(transfer)),
                              pieces.second);
                }
            }
        }
    }
    return total;
}

SharedSchedule::SharedSchedule(const CollectiveSchedule& schedule, const Meter& meter,
                               const Traffic& whole, Stretches& stretches)
    : SharedCollective(schedule.members().size(), stretches),
      m_schedule(schedule),
      m_meter(meter),
      m_done(schedule.members().size()),
      m_mean_bytes(whole.bytes / whole.messages),
      m_has_short_messages(m_mean_bytes <= kLongestShortMessage),
      m_unsent(whole) {}

void SharedSchedule::launch(const Member& member, bool is_resumed) {
    member.rank->launch(member.index, m_schedule, this, is_resumed);
}

void SharedSchedule::on_all_finished() {
    if (m_track) {
        m_stretches.remove(*m_track);
    }
}

void SharedSchedule::prepare(double share) {
    if (share < 1) {
        m_schedule.shorten(share);
    }
    m_pieces = m_schedule.pieces();
    m_between_marks = m_schedule.window();
    if (m_has_short_messages) {
        m_track = m_stretches.add(*this);
    }
    const Communicator& team = m_schedule.members();
    const std::uint32_t size = m_schedule.piece(0, team.ranks.front()).size();
    if (m_has_short_messages && m_schedule.is_one_ring() && size >= 2 * kLeastStepsOfALongRing) {
        m_ring.assign(m_pieces, {size});
        m_ring_steps = size / 2;
        const std::uint64_t at_once = std::min<std::uint64_t>(m_pieces, m_schedule.window());
        const std::uint64_t steps = std::clamp<std::uint64_t>(
            kBytesBetweenMarks / at_once / (m_mean_bytes + 1), 1, kMostStepsBetweenMarks);
        // A ring through servers repeats itself after two of them.
        m_between_marks = at_once * round_up(steps, team.per_server > 1 ? 2 * team.per_server : 1);
    }
}

// Following the members

std::uint32_t SharedSchedule::size_of(std::uint32_t piece, std::uint32_t whole) const {
    return m_ring.empty() ? whole : m_ring[piece].size;
}

void SharedSchedule::on_posted(std::uint32_t piece, std::uint32_t transfers) {
    m_opened = std::max<std::uint64_t>(m_opened, piece + 1);
    if (!m_ring.empty()) {
        m_ring[piece].posted = std::max(m_ring[piece].posted, transfers);
    }
}

void SharedSchedule::on_send(std::uint32_t rank, std::uint32_t peer, std::uint64_t bytes) {
    m_unsent.add(m_meter.of(rank, peer, bytes), -1);
}

void SharedSchedule::on_received(std::uint32_t rank) {
    if (!m_ring.empty()) {
        note_progress(rank);
    }
}

void SharedSchedule::on_piece_over(std::uint32_t rank, bool was_replaced) {
    if (!was_replaced) {
        m_stretches.disturb();
    }
    if (m_ring.empty() && m_track) {
        note_progress(rank);
    }
}

void SharedSchedule::note_progress(std::uint32_t rank) {
    const std::uint64_t done = ++m_done[m_schedule.members().place_of(rank)];
    ++m_done_by_all;
    if (done % m_between_marks == 0 && ++m_reached[done] == m_done.size()) {
        m_reached.erase(done);
        const double mean = static_cast<double>(m_done_by_all) / static_cast<double>(m_done.size());
        m_stretches.mark(*m_track, {static_cast<double>(done), mean - static_cast<double>(done)});
    }
}

// Cutting

/// Shortens the pieces before `end`, round by round, and those of a round alike.
std::uint64_t SharedSchedule::cut_steps(std::uint64_t wanted, std::uint64_t end, bool for_real) {
    constexpr std::uint32_t kLeastSize = 8;
    const std::uint64_t window = m_schedule.window();
    std::uint64_t total = 0;
    for (std::uint64_t first = 0; first < end; first += window) {
        const std::span round = std::span(m_ring).subspan(first, std::min(window, end - first));
        std::uint64_t each = (wanted - total) / round.size();
        for (const RingPiece& piece : round) {
            const std::uint32_t needed =
                std::min(std::max(piece.posted + 2, kLeastSize), piece.size);
            each = std::min<std::uint64_t>(each, (piece.size - needed) / 2);
        }
        total += each * round.size();
        for (RingPiece& piece : for_real&& each > 0 ? round : std::span<RingPiece>{}) {
            piece.size -= static_cast<std::uint32_t>(2 * each);
            m_kept = std::max(m_kept, first + round.size());
        }
    }
    return total;
}

/// Only whole rounds are dropped, so that the last has as many pieces as it would have had.
double SharedSchedule::cut(double wanted, bool for_real) {
    if (!have_all_started() || wanted < 1) {
        return 0;
    }
    const auto units = static_cast<std::uint64_t>(wanted);
    const std::uint64_t window = m_schedule.window();
    const std::uint64_t begun = std::min(round_up(m_opened, window), m_pieces);
    // The next round stays, to take what is left over. A last one that is not full has its own
    // pace.
    const std::uint64_t kept =
        std::max(m_kept, begun + window <= m_pieces ? begun + window : begun);
    const std::uint64_t round = window * std::max(m_ring_steps, 1U);
    const std::uint64_t in_steps = m_ring.empty() ? 0 : cut_steps(units, kept, false);
    const std::uint64_t rounds =
        std::min({(m_pieces - kept) / window, units / round, divide_up(units - in_steps, round)});
    if (for_real) {
        m_pieces -= rounds * window;
    }
    const std::uint64_t dropped = rounds * round;
    return static_cast<double>(dropped +
                               (m_ring.empty() ? 0 : cut_steps(units - dropped, kept, for_real)));
}

}  // namespace hcasim::traces
