#pragma once

#include <memory>

#include "testbenches/workload.h"
#include "traces/player/player.h"

namespace hcasim::bench {

/// A graph, played by the trace player: `replay`, `collective` and `traffic`.
class TraceWorkload final : public Workload {
public:
    /// A graph that repeats one collective gets nccl-tests' figures, and random flows their
    /// slowdown.
    enum class Kind : std::uint8_t { any, collective, random_flows };

    /// Throws InputError if the graph needs too many connections.
    TraceWorkload(traces::Graph graph, const traces::PlayerOptions& options, Kind kind = Kind::any);

    std::uint32_t hosts() const override { return m_graph.ranks; }
    double expected_bytes() const override { return m_expected_bytes; }
    bool reliable() const override { return true; }

    void set_up(const Config& config, std::span<host::Driver* const> drivers) override;
    bool is_set_up() const override { return m_player->is_set_up(); }
    void start() override { m_player->start(); }

    bool finished() const override { return m_player->finished(); }
    Time last_finish() const override { return m_player->last_finish(); }
    Time busy_until() const override { return m_player->busy_until(); }
    host::tcp::Counters tcp_counters() const override;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs() const override;
    std::vector<std::string> waits() const override { return m_player->waits(); }
    void report(Result& result, Time time_zero) const override;

private:
    Breakdown breakdown(const Result& result, Time time_zero) const;
    ResultRow collective_row(Time total) const;

    traces::Graph m_graph;
    std::vector<traces::RankConnections> m_plan;
    Kind m_kind;
    double m_expected_bytes = 0;
    std::unique_ptr<traces::Player> m_player;
};

}  // namespace hcasim::bench
