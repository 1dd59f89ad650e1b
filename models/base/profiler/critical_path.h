#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "models/base/time.h"

namespace hcasim {

/// The profiler's handle for a part of the model that takes time or can run short.
enum class Probe : std::uint32_t {
    /// Waits that no part claims.
    unclaimed,
    /// The time taken by a stand-in for a part of the model, such as an RTL block.
    stand_in,
};

/// The end of a chain of delays, each of which had to finish before the next could start.
enum class Cause : std::uint64_t {};

/// One delay on a critical path, and the part that caused it.
struct Leg {
    Probe probe;
    Time duration;
};

/// Remembers why each calendar entry is due when it is. An entry's cause is that of the entry that
/// scheduled it, and then the delays in between. So the chain behind any instant is its critical
/// path, and has no gap or overlap.
class CriticalPath {
public:
    /// Forgets the past: every chain now starts at this time.
    void restart(Time start);

    /// Appends a wait for `probe` that ends at `until`. Returns `from` if that ends no earlier.
    Cause extend(Cause from, Probe probe, Time until);
    /// The delays of the chain that leads to `end`, in order of time.
    std::vector<Leg> legs_to(Cause end) const;

    /// The cause that the next calendar entry to be scheduled will get.
    Cause next() const { return m_next; }
    void set_next(Cause cause) { m_next = cause; }

    void on_schedule(Time when, std::uint32_t event);
    void on_run(Time when, std::uint32_t event);

private:
    struct Node {
        std::size_t parent = 0;
        Time end;
        Probe probe = Probe::unclaimed;
    };

    std::size_t index_of(Cause cause) const;

    std::vector<Node> m_nodes{1};
    /// The number of nodes that restarts have dropped.
    std::uint64_t m_dropped = 0;
    Cause m_running{};
    Cause m_next{};
    /// The causes of the pending entries, by time and event. Equal keys keep the order of their
    /// scheduling, as they do in the calendar.
    std::multimap<std::pair<Time, std::uint32_t>, Cause> m_scheduled;
};

}  // namespace hcasim
