#pragma once

#include "testbenches/parallel/mpi_world.h"
#include "testbenches/parallel/remote_link.h"
#include "testbenches/workload.h"

namespace hcasim::bench {

/// Keeps the MPI ranks' calendars in step. All run a window as long as the lookahead, from the
/// earliest entry that any has, and then swap what has crossed between them.
class Synchroniser : Pinned {
public:
    Synchroniser(const MpiWorld& world, const Partitioning& partitioning, Cluster& cluster,
                 Workload& workload);

    const MpiWorld& world() const { return m_world; }

    /// Gives whether anything is left beyond the limit. `is_interrupted` is asked after each
    /// window, and stops them all. So does a SimulationError, which all throw.
    bool run_until(Time limit, bool& is_interrupted);
    /// For a time in which nothing crosses between processes.
    void set_least_lookahead(Time least) { m_least_lookahead = least; }
    /// Brings each calendar to the time of the latest, or to `least` if that is later.
    void align(Time least = {});
    /// Calendar entries that one process would not have had.
    std::uint64_t own_entries() const { return m_own_entries; }

    /// At the end: gives each process what the others' ranks and switches did.
    void merge();

private:
    struct Standing {
        Time next = Time::never();
        bool is_interrupted = false;
        /// Of the first failure.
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
