#pragma once

#include "models/base/calendar/calendar.h"

namespace hcasim {

/// A deadline that is cheap to move. Postponing or cancelling it leaves the calendar alone, so a
/// timer that every ACK restarts costs one entry a period.
class Timer : Pinned {
public:
    Timer(Calendar& calendar, Callback<> on_expiry)
        : m_calendar(calendar), m_event(calendar.event<&Timer::check>(this)), m_expire(on_expiry) {}

    void set(Time deadline, Probe awaited = Probe::unclaimed) {
        m_deadline = deadline;
        if (deadline < m_next_check) {
            m_next_check = deadline;
            m_calendar.profiler().leg(awaited, deadline);
            m_calendar.schedule(deadline, m_event);
        }
    }

    void cancel() { m_deadline = Time::never(); }
    bool armed() const { return m_deadline != Time::never(); }

private:
    void check() {
        if (m_calendar.now() != m_next_check) {
            return;
        }
        m_next_check = Time::never();
        if (m_deadline == m_calendar.now()) {
            cancel();
            m_expire();
        } else {
            set(m_deadline);
        }
    }

    Time m_deadline = Time::never();
    Time m_next_check = Time::never();
    Calendar& m_calendar;
    Event m_event;
    Callback<> m_expire;
};

}  // namespace hcasim
