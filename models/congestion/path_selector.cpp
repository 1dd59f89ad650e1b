#include "models/congestion/path_selector.h"

#include <algorithm>

namespace hcasim::congestion {

std::uint8_t PathSelector::next() {
    if (m_proven_count > 0) {
        --m_proven_count;
        return m_proven[m_proven_first++ % m_proven.size()];
    }
    while (true) {
        const auto path = static_cast<std::uint8_t>(m_turn);
        m_turn = (m_turn + 1) % m_paths;
        if (m_penalties[path] == 0) {
            return path;
        }
        --m_penalties[path];
    }
}

void PathSelector::on_clear(std::uint8_t path) {
    if (path < m_paths && m_proven_count < m_proven.size()) {
        m_proven[(m_proven_first + m_proven_count++) % m_proven.size()] = path;
    }
}

void PathSelector::penalise(std::uint8_t path, int turns) {
    constexpr int kMostTurns = 15;
    m_penalties[path] = static_cast<std::uint8_t>(std::min(m_penalties[path] + turns, kMostTurns));
}

}  // namespace hcasim::congestion
