#pragma once

#include <map>
#include <memory>

#include "models/base/ring.h"
#include "traces/collectives/schedule.h"
#include "traces/player/critical_path.h"

namespace hcasim::traces {

/// Of the collectives with one kind, group and algorithm.
struct CollectiveTotals {
    std::uint64_t count = 0;
    double bytes = 0;
    /// Each from when its last member started until its last finished.
    double time_ns = 0;
};

/// What only a view of all ranks shows: how long each collective took, and who waited for whom.
/// Nothing that ranks do depends on it.
class Observer {
public:
    using Key = std::tuple<std::uint32_t, Collective, Algorithm>;
    /// Operations that meet share one: that of whoever came last.
    using Meeting = std::shared_ptr<Path>;

    Meeting on_send(std::uint32_t source, std::uint32_t destination, std::uint32_t tag,
                    const Path& path);
    Meeting on_match(std::uint32_t source, std::uint32_t destination, std::uint32_t tag,
                     const Path& path);
    Meeting on_collective_start(const Operation& operation, const Communicator& members,
                                const Path& path);
    void on_collective_end(const Operation& operation, const CollectiveSchedule& schedule,
                           Time now);

    const std::map<Key, CollectiveTotals>& collectives() const { return m_totals; }

private:
    struct Instance {
        Meeting meeting;
        std::uint32_t finished = 0;
    };

    std::map<std::array<std::uint32_t, 3>, Ring<Meeting>> m_unmatched;
    std::map<std::pair<const Communicator*, std::uint32_t>, Instance> m_instances;
    std::map<Key, CollectiveTotals> m_totals;
};

}  // namespace hcasim::traces
