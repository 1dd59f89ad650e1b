#include "traces/player/nccl/strand.h"

#include <algorithm>

namespace hcasim::traces::nccl {
namespace {

/// In so long a ring, it no longer counts that a loop's first and last steps are quicker.
constexpr std::uint32_t kLeastStepsOfALongRing = 60;
/// Where the wire sets the pace, they differ less.
constexpr std::uint32_t kLeastStepsOfAWireBoundRing = 16;

bool is_long_ring(const Routine& routine, bool is_wire_bound) {
    return routine.is_ring &&
           routine.steps >= (is_wire_bound ? kLeastStepsOfAWireBoundRing : kLeastStepsOfALongRing);
}

}  // namespace

Strand::Strand(const Routine& routine, bool is_wire_bound)
    : m_loops(routine.loops),
      m_steps(routine.steps),
      m_unit(is_long_ring(routine, is_wire_bound) ? 1 : m_steps),
      m_kept_steps(
          2 + (routine.is_ring ? divide_up(routine.format.window, routine.format.slices) : kSteps)),
      m_kept_loops(divide_up(m_kept_steps, routine.is_ring ? m_steps - 1 : 1)) {}

std::uint64_t Strand::advance(std::uint64_t position) {
    ++position;
    for (auto gap = m_gaps.find(position); gap != m_gaps.end(); gap = m_gaps.find(position)) {
        position = gap->second;
    }
    m_furthest = std::max(m_furthest, position);
    return position;
}

/// A gap in a long ring neither starts nor ends where a loop does, so that it takes as many sends
/// as receives.
std::uint64_t Strand::first_free() const {
    const std::uint64_t first =
        std::max(m_furthest + 1, m_gaps.empty() ? 0 : m_gaps.rbegin()->second);
    if (m_unit == m_steps) {
        return round_up(first, m_steps);
    }
    return first + (first % m_steps == 0 ? 1 : 0);
}

std::uint64_t Strand::room() const {
    std::uint64_t end = (m_loops - std::min(m_kept_loops, m_loops)) * m_steps;
    if (m_unit < m_steps) {
        const std::uint64_t whole = m_loops * m_steps;
        const std::uint64_t latest = whole - std::min(whole, m_kept_steps + 1);
        end = is_in_last_loop() ? latest : std::min(latest, last_loop() - 1);
    }
    return counted(end) - counted(std::min(end, first_free()));
}

std::uint64_t Strand::cut(std::uint64_t steps) {
    const std::uint64_t first = first_free();
    const std::uint64_t taken = std::min(steps, room()) / m_unit * m_unit;
    if (taken == 0) {
        return 0;
    }
    std::uint64_t end = counted(first) + taken;
    end += m_unit < m_steps ? (end - 1) / (m_steps - 1) : 0;
    m_gaps[first] = end;
    for (const Runner* runner : runners) {
        runner->on_cut(first, end);
    }
    return taken;
}

}  // namespace hcasim::traces::nccl
