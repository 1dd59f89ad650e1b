#pragma once

#include "testbenches/parallel/mpi_world.h"
#include "testbenches/parallel/remote_link.h"
#include "testbenches/workload.h"

namespace hcasim::bench {

/// Keeps the MPI ranks' calendars in step. Each runs a window as long as the lookahead, from the
/// earliest entry of any rank, and then all exchange their packets and remote events.
class Synchroniser : Pinned {
public:
    Synchroniser(const MpiWorld& world, const Partitioning& partitioning, Cluster& cluster,
                 Workload& workload);

    const MpiWorld& world() const { return m_world; }

    /// Runs all partitions up to `limit`, and returns whether any has entries left. An interrupt on
    /// one MPI rank stops all and sets `is_interrupted`. A SimulationError on one is thrown by all.
    bool run_until(Time limit, bool& is_interrupted);
    /// Raises the lookahead to at least `least`. Safe only while nothing passes between partitions.
    void set_least_lookahead(Time least) { m_least_lookahead = least; }
    /// Advances every MPI rank's calendar to the latest one's time, or to `least` if later.
    void align(Time least = {});
    /// How many calendar entries align() has added, which a run in one process would not have had.
    std::uint64_t own_entries() const { return m_own_entries; }

    /// At the end of the run, gives each MPI rank the other partitions' counters and results.
    void merge();

private:
    /// What the MPI ranks tell each other between windows.
    struct Standing {
        Time next = Time::never();
        bool is_interrupted = false;
        /// When the first SimulationError was thrown, or never.
        Time failed_at = Time::never();
    };

    Standing swap(Standing own);

    const MpiWorld& m_world;
    const Partitioning& m_partitioning;
    Cluster& m_cluster;
    Workload& m_workload;
    std::uint64_t m_own_entries = 0;
    std::deque<RemoteLink> m_remote_links;
    std::vector<MessageBuffer> m_outgoing;
    std::vector<MessageBuffer> m_incoming;
    Time m_earliest_sent = Time::never();
    Time m_least_lookahead;
    bool m_has_merged = false;
};

}  // namespace hcasim::bench
