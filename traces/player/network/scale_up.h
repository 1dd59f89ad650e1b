#pragma once

#include <functional>
#include <map>

#include "models/base/calendar/calendar.h"
#include "models/base/ring.h"
#include "traces/options/servers.h"
#include "traces/player/network/slots.h"

namespace hcasim::traces {

/// The links inside servers. Each GPU has one port into a non-blocking switch. Long messages to
/// different GPUs take turns by segments, and short ones have a lane of their own.
class ScaleUpNetwork : Pinned {
public:
    ScaleUpNetwork(Calendar& calendar, const ServerOptions& options);

    /// Sends between two GPUs. A pair's short messages arrive in order, as do its long ones.
    void send(std::uint32_t source, std::uint32_t destination, std::uint64_t bytes, bool is_short,
              std::function<void()> on_arrival);

    std::uint64_t bytes() const { return m_bytes; }
    Time busy_until() const { return m_busy_until; }

private:
    struct Message {
        std::uint64_t bytes_left = 0;
        std::uint32_t arrival = 0;
    };

    /// One direction of a GPU's port, with the time at which each lane is next free.
    struct Direction {
        Time occupy(Time earliest, Time duration, bool is_short);

        Time long_lane;
        Time short_lane;
        Probe probe = Probe::unclaimed;
    };

    struct Gpu {
        Direction out;
        Direction in;
        /// The waiting long messages, by destination. `turns` orders those destinations.
        std::map<std::uint32_t, Ring<Message>> queues;
        Ring<std::uint32_t> turns;
        bool is_sending = false;
    };

    /// Schedules an event in the calendar's present region. All servers share the same events, and
    /// each server lies within one region.
    template <class Argument>
    void schedule(Time when, const Event& event, Argument argument) {
        m_calendar.schedule(when, event.in(m_calendar.region()), argument);
    }

    Gpu& gpu_of(std::uint32_t host);
    Time carry(Gpu& source, std::uint32_t destination, std::uint64_t bytes, bool is_short);
    void send_segment(Gpu* source);
    void arrive(std::uint64_t arrival);

    Calendar& m_calendar;
    Time m_latency;
    double m_ps_per_byte;
    std::map<std::uint32_t, Gpu> m_gpus;
    Slots<std::function<void()>> m_arrivals;
    Event m_next_segment;
    Event m_arrive;
    std::uint64_t m_bytes = 0;
    Time m_busy_until;
};

}  // namespace hcasim::traces
