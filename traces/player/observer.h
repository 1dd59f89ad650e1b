#pragma once

#include <map>
#include <memory>

#include "models/base/ring.h"
#include "traces/player/job.h"
#include "traces/player/notice.h"

namespace hcasim::traces {

/// Of the collectives with one kind, group and algorithm.
struct CollectiveTotals {
    std::uint64_t count = 0;
    double bytes = 0;
    /// Each from when its last member started until its last finished.
    Time time;
};

/// What only a view of all ranks shows: how long each collective took, and who waited for whom.
/// Nothing that ranks do depends on it. In a parallel run, each process's tells the others.
class Observer {
public:
    using Key = std::tuple<std::uint32_t, Collective, Algorithm>;
    /// Operations that meet share one: that of whoever came last.
    using Meeting = std::shared_ptr<Path>;

    /// `notices` is null in a run of one process.
    Observer(Job& job, std::vector<Notice>* notices) : m_job(job), m_notices(notices) {}

    Meeting on_send(std::uint32_t source, std::uint32_t destination, std::uint32_t tag,
                    const Path& path);
    Meeting on_match(std::uint32_t source, std::uint32_t destination, std::uint32_t tag,
                     const Path& path);
    /// `index` is the operation's in the rank's program.
    Meeting on_collective_start(std::uint32_t rank, std::uint32_t index, const Path& path);
    void on_collective_end(std::uint32_t rank, std::uint32_t index, Time now);
    /// Of any kind but a trigger.
    void hear(const Notice& notice);

    const std::map<Key, CollectiveTotals>& collectives() const { return m_totals; }

private:
    using Route = std::array<std::uint32_t, 3>;

    struct Instance {
        Meeting meeting;
        std::uint32_t finished = 0;
        Time last_finish;
    };

    bool is_here(std::uint32_t rank) const { return m_job.whereabouts.links[rank] != nullptr; }
    Meeting join_oldest(const Route& route, const Path& path);

    Job& m_job;
    std::vector<Notice>* m_notices;
    std::map<Route, Ring<Meeting>> m_unmatched;
    std::map<std::pair<const Communicator*, std::uint32_t>, Instance> m_instances;
    std::map<Key, CollectiveTotals> m_totals;
};

}  // namespace hcasim::traces
