#pragma once

#include <map>

#include "fabric/topology/topology.h"
#include "models/base/calendar/timer.h"

namespace hcasim::fabric {

class Network;

/// Times the pauses that switches get, and is their PFC watchdog.
class PauseWatch : Pinned {
public:
    /// A switch's port and a priority.
    using Queue = std::pair<CableEnd, std::uint8_t>;

    struct History {
        /// When its present state began.
        Time since;
        bool paused = false;
        bool given_up = false;
        /// Of the pauses that are over.
        Time longest;
        std::uint32_t times_given_up = 0;
        Time next_look = Time::never();
    };

    explicit PauseWatch(Network& network);

    void on_pause(Queue queue, bool paused);
    /// Of a switch in another process.
    void merge(Queue queue, const History& history) { m_histories[queue] = history; }

    const std::map<Queue, History>& histories() const { return m_histories; }
    /// The first that the watchdog broke, as find_deadlock() gives it.
    const std::vector<std::string>& deadlock() const { return m_deadlock; }

private:
    using Entry = std::pair<const Queue, History>;

    void look_at(Entry& entry, Time when);
    void look(Entry* entry);

    Network& m_network;
    Event m_look;
    std::map<Queue, History> m_histories;
    std::vector<std::string> m_deadlock;
    std::uint32_t m_searches = 0;
};

}  // namespace hcasim::fabric
