#pragma once

#include <memory>
#include <vector>

#include "traces/player/critical_path.h"

namespace hcasim::traces {

/// The critical path to whatever let an operation start. Many operations may share one.
using Cause = std::shared_ptr<const Path>;

/// Tracks the critical path through operations that wait for each other: a send and its receive, or
/// the members of a collective. One that ends cannot have waited for another that came too late for
/// a signal to reach it, so it does not matter whether the calendar has run that other yet.
class Meeting {
public:
    struct Arrival {
        std::uint32_t server = 0;
        Time time;
        Cause cause;
    };

    void join(Arrival arrival);

    /// The path to the last arrival that `server` knows of at `now`. Arrivals at other servers take
    /// `delay` to be known. The server must have had an arrival of its own.
    const Path& known_to(std::uint32_t server, Time now, Time delay) const;
    const Path& last() const { return *m_last; }

private:
    std::vector<Arrival> m_arrivals;
    const Path* m_last = nullptr;
    Time m_last_time;
};

}  // namespace hcasim::traces
