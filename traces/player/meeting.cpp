#include "traces/player/meeting.h"

#include <algorithm>

#include "models/base/error.h"

namespace hcasim::traces {

void Meeting::join(Arrival arrival) {
    if (m_last == nullptr || arrival.cause->is_after(*m_last)) {
        m_last = arrival.cause.get();
    }
    m_last_time = std::max(m_last_time, arrival.time);
    m_arrivals.push_back(std::move(arrival));
}

const Path& Meeting::known_to(std::uint32_t server, Time now, Time delay) const {
    if (m_last_time + delay <= now) {
        return last();
    }
    const Path* known = nullptr;
    for (const Arrival& arrival : m_arrivals) {
        if ((arrival.server == server || arrival.time + delay <= now) &&
            (known == nullptr || arrival.cause->is_after(*known))) {
            known = arrival.cause.get();
        }
    }
    invariant(known != nullptr, "an operation has arrived where it ends");
    return *known;
}

}  // namespace hcasim::traces
