#include "traces/player/nccl/strand.h"

#include <algorithm>

namespace hcasim::traces::nccl {
namespace {

/// In so long a ring, it no longer counts that a loop's first and last steps are quicker.
constexpr std::uint32_t kLeastStepsOfALongRing = 60;
constexpr std::uint32_t kKeptReceives = kSteps + 2;

}  // namespace

Strand::Strand(const Routine& routine)
    : m_loops(routine.loops),
      m_steps(routine.steps),
      m_unit(routine.is_ring && m_steps >= kLeastStepsOfALongRing ? 1 : m_steps),
      m_kept_loops(divide_up(kKeptReceives, routine.is_ring ? m_steps - 1 : 1)) {}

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
        end = is_in_last_loop() ? m_loops * m_steps - kKeptReceives : last_loop() - 1;
    }
    return end - std::min(end, first_free());
}

std::uint64_t Strand::cut(std::uint64_t steps) {
    const std::uint64_t first = first_free();
    std::uint64_t end = first + std::min(steps, room()) / m_unit * m_unit;
    end -= m_unit < m_steps && end > first && end % m_steps == 0 ? 1 : 0;
    if (end > first) {
        m_gaps[first] = end;
        for (const Runner* runner : runners) {
            runner->on_cut(first, end);
        }
    }
    return end - first;
}

}  // namespace hcasim::traces::nccl
