#pragma once

#include <string>
#include <string_view>
#include <systemc>
#include <vector>

#include "models/base/calendar/calendar.h"
#include "models/kernel/queue_tap.h"

namespace hcasim::kernel {

template <class Item>
class Input;

/// A module of a pipeline. It knows its input queues, and has a verbosity of its own.
class Stage : public sc_core::sc_module {
public:
    Stage(const sc_core::sc_module_name& name, Calendar& calendar)
        : sc_module(name), m_calendar(calendar) {}

    Calendar& calendar() const { return m_calendar; }
    /// In the order in which they were made.
    std::vector<QueueTap*> queues() const;

    /// The stage reports through SC_REPORT_INFO, with its name as the message type: from SC_MEDIUM
    /// its errors, drops and changes of state; from SC_HIGH each item that arrives; and from
    /// SC_FULL each change in a queue. It starts at SC_NONE.
    void set_verbosity(sc_core::sc_verbosity verbosity);
    bool reports(sc_core::sc_verbosity level = sc_core::SC_MEDIUM) const {
        return m_verbosity >= level;
    }
    /// Test reports() first, so that no text is made in vain.
    void report(std::string_view text) const;

private:
    template <class Item>
    friend class Input;

    Calendar& m_calendar;
    QueueTap* m_last_queue = nullptr;
    sc_core::sc_verbosity m_verbosity = sc_core::SC_NONE;
    bool m_logs_queues = false;
};

/// Traces each queue's occupancy, state (a QueueState) and fullness, as NAME.QUEUE.occupancy and so
/// on. From then on SystemC's time keeps in step with the calendar, so that no change is missed.
void sc_trace(sc_core::sc_trace_file* file, const Stage& stage, const std::string& name);

}  // namespace hcasim::kernel
