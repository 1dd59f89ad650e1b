#pragma once

#include <memory>
#include <span>

#include "traces/player/job.h"
#include "traces/player/rank.h"

namespace hcasim::traces {

/// Plays a job on a cluster, one rank to a host, through each host's driver and nothing else.
class Player : Pinned {
public:
    /// `drivers` are by host, and each host's port has its number as its address.
    Player(Job& job, const PlayerSettings& settings, std::span<host::Driver* const> drivers,
           ScaleUpNetwork& scale_up);

    /// Begins to make the connections.
    void set_up();
    bool is_set_up() const;
    /// Time zero.
    void start();

    bool finished() const;
    Time last_finish() const;
    Time busy_until() const;
    std::vector<std::string> waits() const;

    const Tally& tally() const { return m_playback.tally; }
    const Observer& observer() const { return m_playback.observer; }
    std::span<const std::unique_ptr<Rank>> ranks() const { return m_ranks; }

private:
    void place_flows();
    void limit_wildcards();
    void fire(std::uint32_t trigger);

    Playback m_playback;
    Calendar& m_calendar;
    std::vector<RankConnections> m_plan;
    std::vector<std::unique_ptr<Rank>> m_ranks;
    std::vector<host::Task<>> m_tasks;
    std::vector<std::uint32_t> m_firings;
    /// Each flow's place in its source's program.
    std::vector<std::uint32_t> m_flow_operations;
};

}  // namespace hcasim::traces
