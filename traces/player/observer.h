#pragma once

#include <map>
#include <memory>

#include "models/base/ring.h"
#include "traces/player/job.h"
#include "traces/player/meeting.h"
#include "traces/player/remote_event.h"

namespace hcasim::traces {

/// The totals of the collectives with one kind, group and method.
struct CollectiveTotals {
    double bytes = 0;
    /// Each is from when its last member started until its last finished.
    std::vector<Time> times;
};

/// Records what only a view of all ranks shows: how long each collective took, and who waited for
/// whom. Nothing that ranks do depends on it. In a parallel run, the partitions' observers keep
/// each other informed through remote events.
class Observer {
public:
    using Key = std::tuple<std::uint32_t, Collective, Method>;
    using SharedMeeting = std::shared_ptr<Meeting>;

    /// `events` collects remote events for other partitions. It is null in a run of one process.
    Observer(Job& job, std::vector<RemoteEvent>* events) : m_job(job), m_remote_events(events) {}

    SharedMeeting on_send(std::uint32_t source, std::uint32_t destination, std::uint32_t tag,
                          Time now, const Cause& cause);
    SharedMeeting on_match(std::uint32_t source, std::uint32_t destination, std::uint32_t tag,
                           Time now, const Cause& cause);
    /// Notes that a rank has entered a collective. `index` is the operation's index in its program.
    SharedMeeting on_collective_start(std::uint32_t rank, std::uint32_t index, Time now,
                                      const Cause& cause);
    void on_collective_end(std::uint32_t rank, std::uint32_t index, Time now);
    /// Takes a remote event from another partition, of any kind but a trigger.
    void hear(const RemoteEvent& event);

    const std::map<Key, CollectiveTotals>& collectives() const { return m_totals; }

private:
    using Route = std::array<std::uint32_t, 3>;

    struct Instance {
        SharedMeeting meeting;
        std::uint32_t finished = 0;
        Time last_finish;
    };

    bool is_here(std::uint32_t rank) const { return m_job.whereabouts.links[rank] != nullptr; }
    void join(Meeting& meeting, std::uint32_t rank, Time now, const Cause& cause) const;
    SharedMeeting join_oldest(const Route& route, Time now, const Cause& cause);

    Job& m_job;
    std::vector<RemoteEvent>* m_remote_events;
    std::map<Route, Ring<SharedMeeting>> m_unmatched;
    std::map<std::pair<const Communicator*, std::uint32_t>, Instance> m_instances;
    std::map<Key, CollectiveTotals> m_totals;
};

}  // namespace hcasim::traces
