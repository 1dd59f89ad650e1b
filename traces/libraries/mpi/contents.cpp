#include "traces/libraries/mpi/contents.h"

#include <algorithm>

#include "models/base/random.h"

namespace hcasim::traces {

/// The first is odd, so that a missing member always shows.
Contents::Weights Contents::weights_of(std::uint32_t rank) {
    const std::uint64_t bits = mix(rank + 1);
    return {static_cast<std::uint8_t>(bits | 1), static_cast<std::uint8_t>(bits >> 8)};
}

Contents::Weights Contents::total_of(const Communicator& members) {
    Weights total;
    for (const std::uint32_t rank : members.ranks) {
        const Weights own = weights_of(rank);
        total = {static_cast<std::uint8_t>(total.first + own.first),
                 static_cast<std::uint8_t>(total.second + own.second)};
    }
    return total;
}

Contents::Contents(const Piece& piece, std::uint32_t rank, std::uint64_t seed)
    : m_rank(rank), m_seed(seed), m_buffer(piece.offset_of(piece.seating.members->size())) {
    fill(weights_of(rank), 0, m_buffer);
}

void Contents::fill(Weights weights, std::uint64_t offset, std::span<std::byte> bytes) const {
    std::uint64_t bits = mix(m_seed + offset / 4) >> 16 * (offset % 4);
    for (std::byte& byte : bytes) {
        byte = static_cast<std::byte>((bits | 1) * weights.first + (bits >> 8) * weights.second);
        bits = ++offset % 4 == 0 ? mix(m_seed + offset / 4) : bits >> 16;
    }
}

bool Contents::holds(Weights weights, std::uint64_t offset,
                     std::span<const std::byte> bytes) const {
    std::vector<std::byte> wanted(bytes.size());
    fill(weights, offset, wanted);
    return std::ranges::equal(wanted, bytes);
}

std::span<const std::byte> Contents::bytes_of(const Piece& piece, Blocks blocks) const {
    return std::span(m_buffer).subspan(piece.offset_of(blocks.first), piece.bytes_of(blocks));
}

void Contents::take(const Piece& piece, const Transfer& transfer,
                    std::span<const std::byte> bytes) {
    const std::uint64_t offset = piece.offset_of(transfer.blocks.first);
    if (bytes.size() != piece.bytes_of(transfer.blocks)) {
        return;
    }
    const auto target = m_buffer.begin() + static_cast<std::ptrdiff_t>(offset);
    if (transfer.action == Transfer::Action::keep) {
        m_kept_right += holds(weights_of(piece.rank_of(transfer)), offset, bytes) ? 1 : 0;
    } else if (transfer.action == Transfer::Action::copy) {
        std::ranges::copy(bytes, target);
    } else {
        std::transform(bytes.begin(), bytes.end(), target, target, [](std::byte a, std::byte b) {
            return static_cast<std::byte>(std::to_integer<int>(a) + std::to_integer<int>(b));
        });
    }
}

bool Contents::is_right(const CollectiveSchedule& schedule, const Piece& piece,
                        Weights total) const {
    const std::uint32_t size = schedule.members().size();
    const auto has = [&](Weights weights, Blocks blocks) {
        return holds(weights, piece.offset_of(blocks.first), bytes_of(piece, blocks));
    };
    const Blocks own{piece.seating.position_of(m_rank), 1};
    const bool is_root = m_rank == schedule.root();
    switch (schedule.collective()) {
    case Collective::alltoall:
        return m_kept_right == size - 1;
    case Collective::sendrecv:
        return m_kept_right == 1;
    case Collective::reducescatter:
        return has(total, own);
    case Collective::reduce:
        return !is_root || has(total, {0, size});
    case Collective::broadcast:
        return has(weights_of(schedule.root()), {0, size});
    case Collective::scatter:
        return has(weights_of(schedule.root()), own);
    case Collective::gather:
    case Collective::allgather:
        for (std::uint32_t block = 0; block < size; ++block) {
            if (!has(weights_of(piece.seating.rank_at(block)), {block, 1})) {
                return schedule.collective() == Collective::gather && !is_root;
            }
        }
        return true;
    default:
        return has(total, {0, size});
    }
}

}  // namespace hcasim::traces
