#pragma once

#include <string>

#include "models/base/calendar/resource.h"
#include "models/pcie/credits.h"

namespace hcasim::pcie {

/// One class of credits as two resources, its headers and its data. One without a limit is none.
class CreditResource {
public:
    /// `name` is such as "posted", and `key` such as "pcie.posted".
    CreditResource(Calendar& calendar, const std::string& name, const std::string& key,
                   const CreditLimits& limits);

    void resize(const CreditLimits& limits);
    const Probe& probe() const { return m_data_is_short ? m_data.probe() : m_headers.probe(); }

    /// `credits` has just given them.
    void took(const Credits& credits, CreditNeed need) {
        if (m_calendar.profiler().enabled()) [[unlikely]] {
            add_loan(credits, need);
        }
    }

    /// They will be back after this time.
    void returns(CreditNeed need, Time on_the_way) {
        if (m_calendar.profiler().enabled()) [[unlikely]] {
            end_loan(need, on_the_way);
        }
    }

    /// From now on something waits for so many, or for none.
    void stall(const Credits& credits, CreditNeed need);
    /// Something will wait so long for them.
    void delay(const Credits& credits, CreditNeed need, Time duration);

private:
    void add_loan(const Credits& credits, CreditNeed need);
    void end_loan(CreditNeed need, Time on_the_way);
    void report(CreditNeed lingering, Time duration, CreditNeed peak);

    Calendar& m_calendar;
    CreditNeed m_lent;
    bool m_data_is_short = false;
    Resource m_headers;
    Resource m_data;
};

}  // namespace hcasim::pcie
