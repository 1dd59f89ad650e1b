#pragma once

#include <array>

#include "models/base/time.h"

namespace hcasim::traces {

/// How long a rank has been computing, and how long it was communicating meanwhile.
class Activity {
public:
    enum class Work : std::uint8_t {
        communication,
        computation,
        /// Work on a host's stream, which counts as computation only while no communication is
        /// under way.
        feeding,
    };

    struct Times {
        Time compute;
        Time overlapped;
    };

    /// `change` is +1 for an operation that starts, and -1 for one that ends.
    void note(Time now, Work work, int change) {
        m_times = until(now);
        m_since = now;
        m_under_way[static_cast<std::size_t>(work)] += change;
    }

    Times until(Time end) const {
        const bool communicates = does(Work::communication);
        const bool computes = does(Work::computation) || (does(Work::feeding) && !communicates);
        const Time more = computes && end > m_since ? end - m_since : Time{};
        return {m_times.compute + more, m_times.overlapped + (communicates ? more : Time{})};
    }

private:
    bool does(Work work) const { return m_under_way[static_cast<std::size_t>(work)] > 0; }

    Times m_times;
    Time m_since;
    std::array<int, 3> m_under_way{};
};

}  // namespace hcasim::traces
