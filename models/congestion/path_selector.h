#pragma once

#include <array>
#include <cstdint>

namespace hcasim::congestion {

/// Chooses each packet's entropy value, and with it its path. A value whose packet arrived unmarked
/// is reused first. Otherwise the values take turns, and one that was marked or trimmed skips some.
class PathSelector {
public:
    static constexpr std::uint32_t kMostPaths = 256;

    explicit PathSelector(std::uint32_t paths) : m_paths(paths) {}

    std::uint8_t next();
    void on_clear(std::uint8_t path);
    void on_marked(std::uint8_t path) { penalise(path, 1); }
    void on_trimmed(std::uint8_t path) { penalise(path, 4); }
    /// Forgets the paths that were known to be good, since any of them may have failed.
    void on_timeout() { m_proven_count = 0; }

private:
    void penalise(std::uint8_t path, int turns);

    std::uint32_t m_paths;
    std::uint32_t m_turn = 0;
    std::uint32_t m_proven_first = 0;
    std::uint32_t m_proven_count = 0;
    std::array<std::uint8_t, 32> m_proven{};
    std::array<std::uint8_t, kMostPaths> m_penalties{};
};

}  // namespace hcasim::congestion
