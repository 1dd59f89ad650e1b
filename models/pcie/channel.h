#pragma once

#include <algorithm>
#include <string_view>

#include "models/base/profiler/profiler.h"
#include "models/base/units.h"

namespace hcasim::pcie {

/// When a burst's first and last bytes pass some point.
struct Passage {
    Time head;
    Time tail;

    Passage after(Time latency) const { return {head + latency, tail + latency}; }
};

/// One direction of a link. It carries one burst of TLPs at a time.
class Channel {
public:
    Channel(Profiler& profiler, Rate rate, std::string_view name, Time flit = {})
        : m_rate(rate),
          m_flit(flit),
          m_profiler(profiler),
          m_probe(profiler.add(name, ProbeKind::server)) {}

    Rate rate() const { return m_rate; }
    Time free_at() const { return m_free_at; }

    /// Sends a burst, which starts once its head has arrived and the channel is free, and cannot
    /// end before its tail has arrived.
    Passage carry(Passage arrival, std::uint32_t bytes) {
        const Time duration = m_rate.time_for(bytes);
        const Time start = std::max(arrival.head, m_free_at);
        m_free_at = start + duration;
        m_profiler.busy(m_probe, duration);
        return {start, end_of_flit(std::max(m_free_at, arrival.tail))};
    }

    /// Sends TLPs that slip in between those of the bursts, and delay the rest. Returns their time
    /// on the link.
    Time interpose(Time when, std::uint32_t bytes) {
        const Time duration = m_rate.time_for(bytes);
        if (m_free_at > when) {
            m_free_at += duration;
        }
        m_profiler.busy(m_probe, duration);
        return duration;
    }

    /// A receiver can use none of a flit until it has corrected and checked all of it.
    Time end_of_flit(Time when) const {
        if (m_flit == Time{}) {
            return when;
        }
        return m_flit * ((when.in_ps() + m_flit.in_ps() - 1) / m_flit.in_ps());
    }

private:
    Time m_free_at;
    Rate m_rate;
    Time m_flit;
    Profiler& m_profiler;
    Probe m_probe;
};

}  // namespace hcasim::pcie
