#pragma once

#include <deque>
#include <functional>
#include <map>

#include "fabric/management/agent.h"

namespace hcasim::fabric {

/// A subnet manager's queue of SMP requests. It sends them in order, a few at a time, and abandons
/// them all if one times out.
class Requests : Pinned {
public:
    using Handler = std::function<void(const Smp&)>;

    /// `on_done` is called when the last request has been answered, or after a timeout.
    Requests(Calendar& calendar, const ManagerParameters& parameters, Agent& agent,
             Callback<> on_done);

    void add(const Smp& request, Handler handler = {});
    void on_response(const Smp& response);

    bool empty() const { return m_waiting.empty() && m_outstanding.empty(); }
    std::uint64_t sent() const { return m_sent; }
    std::uint64_t lost() const { return m_lost; }

private:
    struct Outstanding {
        Time deadline;
        Handler handler;
    };

    void plan();
    void send_next();
    void give_up();

    Calendar& m_calendar;
    const ManagerParameters& m_parameters;
    Agent& m_agent;
    Callback<> m_on_done;
    std::deque<std::pair<Smp, Handler>> m_waiting;
    /// The requests that await a response, by transaction ID, and so oldest first.
    std::map<std::uint64_t, Outstanding> m_outstanding;
    Timer m_cpu;
    Timer m_timeout;
    std::uint64_t m_sent = 0;
    std::uint64_t m_lost = 0;
};

}  // namespace hcasim::fabric
