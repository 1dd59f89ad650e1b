#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "models/base/time.h"

namespace hcasim {

/// A part of the model that takes time or runs short.
enum class Probe : std::uint32_t {
    /// Waits that no part claims.
    unclaimed,
    /// The cycles of whatever stands in for a part.
    stand_in,
};

/// The end of a chain of delays, each of which had to finish before the next could start.
enum class Cause : std::uint64_t {};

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

    /// The same cause, if that ends no earlier than `until`.
    Cause extend(Cause from, Probe probe, Time until);
    /// From the start to the given end.
    std::vector<Leg> legs_to(Cause end) const;

    /// What the next entry that is scheduled will get.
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
    /// Nodes that restarts have dropped.
    std::uint64_t m_dropped = 0;
    Cause m_running{};
    Cause m_next{};
    /// Equal keys keep the order of their scheduling, as they do in the calendar.
    std::multimap<std::pair<Time, std::uint32_t>, Cause> m_scheduled;
};

}  // namespace hcasim
