#pragma once

#include <queue>

#include "models/base/calendar/timer.h"

namespace hcasim::traces {

/// The workload's time: the calendar's, plus whatever --fast has skipped. Adapters and switches
/// never see a skip, so they go on afterwards exactly as they stood.
class Clock : Pinned {
public:
    Clock(Calendar& calendar, bool may_skip)
        : m_calendar(calendar),
          m_timer(calendar, Callback<>::to<&Clock::on_due>(this)),
          m_may_skip(may_skip) {}

    Calendar& calendar() const { return m_calendar; }
    Time now() const { return m_calendar.now() + m_skipped; }
    Time skipped() const { return m_skipped; }

    /// Schedules an event in the workload's time. Use it for what takes as long whatever the
    /// network does, such as computation.
    void schedule(Time when, const Event& event, std::uint64_t argument) {
        if (!m_may_skip) {
            m_calendar.schedule(when, event, argument);
            return;
        }
        m_entries.push({when, m_sequence++, event, argument});
        m_last_due = std::max(m_last_due, when);
        arm();
    }

    /// The longest skip that would pass no scheduled event.
    Time room() const { return m_entries.empty() ? Time::never() : m_entries.top().when - now(); }
    Time last_due() const { return m_last_due; }

    void skip(Time duration) {
        m_skipped += duration;
        arm();
    }

private:
    struct Entry {
        Time when;
        std::uint64_t sequence;
        Event event;
        std::uint64_t argument;

        bool operator<(const Entry& other) const {
            return when != other.when ? when > other.when : sequence > other.sequence;
        }
    };

    void arm() {
        if (!m_entries.empty()) {
            m_timer.set(m_entries.top().when - m_skipped);
        }
    }

    void on_due() {
        for (; room() == Time{}; m_entries.pop()) {
            m_calendar.schedule(m_calendar.now(), m_entries.top().event, m_entries.top().argument);
        }
        arm();
    }

    Calendar& m_calendar;
    Timer m_timer;
    bool m_may_skip;
    Time m_skipped;
    Time m_last_due;
    std::priority_queue<Entry> m_entries;
    std::uint64_t m_sequence = 0;
};

}  // namespace hcasim::traces
