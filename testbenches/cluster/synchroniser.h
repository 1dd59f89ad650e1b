#pragma once

#include "testbenches/parallel/mpi_world.h"
#include "testbenches/parallel/remote_link.h"
#include "testbenches/workload.h"

namespace hcasim::bench {

/// Keeps a team's calendars in step. All run a window as long as the lookahead, from the earliest
/// entry that any has, and then swap what has crossed between them.
class Teamwork : Pinned {
public:
    Teamwork(const Team& team, const Division& division, Cluster& cluster, Workload& workload);

    const Team& team() const { return m_team; }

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

    const Team& m_team;
    const Division& m_division;
    Cluster& m_cluster;
    Workload& m_workload;
    std::uint64_t m_own_entries = 0;
    std::deque<Crossing> m_crossings;
    std::vector<Parcel> m_outgoing;
    std::vector<Parcel> m_incoming;
    Time m_earliest_sent = Time::never();
    Time m_least_lookahead;
    bool m_has_merged = false;
};

}  // namespace hcasim::bench
