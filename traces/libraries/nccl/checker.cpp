#include "traces/libraries/nccl/checker.h"

#include "models/base/random.h"

namespace hcasim::traces::nccl {

Checker::Checker(const Plan& plan, std::uint32_t rank, std::uint64_t seed)
    : m_plan(plan),
      m_rank(rank),
      m_seed(seed),
      m_buffer_bytes(plan.block_bytes() * plan.blocks()),
      m_sum(Pattern::sum_of(plan.layout().members)) {
    const Layout& layout = plan.layout();
    const std::uint64_t block = plan.block_bytes();
    const std::uint64_t own = layout.index_of(rank) * block;
    const bool is_root = rank == plan.root();
    switch (plan.collective()) {
    case Collective::alltoall:
        for (const std::uint32_t peer : layout.members.ranks) {
            count(own, plan.bytes_between(peer, rank), peer, +1);
        }
        break;
    case Collective::reducescatter:
    case Collective::scatter:
        count(own, block, rank, +1);
        break;
    case Collective::reduce:
    case Collective::gather:
        count(0, is_root ? m_buffer_bytes : 0, rank, +1);
        break;
    default:
        count(0, plan.is_message() && is_root ? 0 : m_buffer_bytes, rank, +1);
    }
}

void Checker::count(std::uint64_t offset, std::uint64_t bytes, std::uint32_t peer, int sign) {
    // An all-to-all's output has the same block of each member's input.
    const std::uint64_t source = m_plan.collective() == Collective::alltoall ? peer : 0;
    m_uncovered += sign * (mix(source, offset + bytes) - mix(source, offset));
}

Pattern Checker::expected_at(std::uint64_t offset, std::uint32_t peer) const {
    const Layout& layout = m_plan.layout();
    switch (m_plan.collective()) {
    case Collective::alltoall:
        return Pattern::of(peer);
    case Collective::sendrecv:
        return Pattern::of(layout.rank_at(layout.index_of(m_rank) + layout.shape.ranks - 1));
    case Collective::broadcast:
    case Collective::scatter:
        return Pattern::of(m_plan.root());
    case Collective::allgather:
    case Collective::gather:
        return Pattern::of(
            layout.rank_at(static_cast<std::uint32_t>(offset / m_plan.block_bytes())));
    default:
        return m_sum;
    }
}

void Checker::read_input(std::uint64_t offset, std::span<std::byte> bytes) const {
    Pattern::of(m_rank).fill(m_seed, offset, bytes);
}

void Checker::write_output(std::uint64_t offset, std::span<const std::byte> bytes,
                           std::uint32_t peer) {
    if (!bytes.empty()) {
        m_has_wrong_bytes |= !expected_at(offset, peer).matches(m_seed, offset, bytes);
        m_written += bytes.size();
        count(offset, bytes.size(), peer, -1);
    }
}

bool Checker::is_right() const {
    return !m_has_wrong_bytes && m_uncovered == 0;
}

}  // namespace hcasim::traces::nccl
