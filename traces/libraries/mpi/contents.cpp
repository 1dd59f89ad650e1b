#include "traces/libraries/mpi/contents.h"

#include <algorithm>

#include "models/base/byte_sum.h"

namespace hcasim::traces {

Contents::Contents(const Piece& piece, std::uint32_t rank, std::uint64_t seed)
    : m_rank(rank), m_seed(seed), m_buffer(piece.offset_of(piece.seating.members->size())) {
    Pattern::of(rank).fill(seed, 0, m_buffer);
}

std::span<const std::byte> Contents::bytes_of(const Piece& piece, Blocks blocks) const {
    return std::span(m_buffer).subspan(piece.offset_of(blocks.first), piece.bytes_of(blocks));
}

void Contents::take(const Piece& piece, const Transfer& transfer,
                    std::span<const std::byte> bytes) {
    const std::uint64_t offset = piece.offset_of(transfer.blocks.first);
    if (bytes.size() != piece.bytes_of(transfer)) {
        return;
    }
    const auto target = m_buffer.begin() + static_cast<std::ptrdiff_t>(offset);
    if (transfer.action == Transfer::Action::keep) {
        m_kept_right += Pattern::of(piece.rank_of(transfer)).matches(m_seed, offset, bytes) ? 1 : 0;
    } else if (transfer.action == Transfer::Action::copy) {
        std::ranges::copy(bytes, target);
    } else {
        add_bytes(bytes, std::span(target, bytes.size()));
    }
}

bool Contents::is_right(const CollectiveSchedule& schedule, const Piece& piece,
                        Pattern total) const {
    const std::uint32_t size = schedule.members().size();
    const auto has = [&](Pattern pattern, Blocks blocks) {
        return pattern.matches(m_seed, piece.offset_of(blocks.first), bytes_of(piece, blocks));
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
        return has(Pattern::of(schedule.root()), {0, size});
    case Collective::scatter:
        return has(Pattern::of(schedule.root()), own);
    case Collective::gather:
    case Collective::allgather:
        for (std::uint32_t block = 0; block < size; ++block) {
            if (!has(Pattern::of(piece.seating.rank_at(block)), {block, 1})) {
                return schedule.collective() == Collective::gather && !is_root;
            }
        }
        return true;
    default:
        return has(total, {0, size});
    }
}

}  // namespace hcasim::traces
