#pragma once

#include "models/base/time.h"

namespace hcasim::traces {

/// How long a rank has been computing, and how long it was communicating meanwhile.
class Activity {
public:
    struct Times {
        Time compute;
        Time overlapped;
    };

    /// `change` is +1 for an operation that starts, and -1 for one that ends.
    void note(Time now, bool is_compute, int change) {
        m_times = until(now);
        m_since = now;
        (is_compute ? m_computing : m_communicating) += change;
    }

    Times until(Time end) const {
        const Time more = m_computing > 0 && end > m_since ? end - m_since : Time{};
        return {m_times.compute + more, m_times.overlapped + (m_communicating > 0 ? more : Time{})};
    }

private:
    Times m_times;
    Time m_since;
    int m_computing = 0;
    int m_communicating = 0;
};

}  // namespace hcasim::traces
