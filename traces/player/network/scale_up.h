#pragma once

#include <functional>
#include <map>
#include <queue>

#include "models/base/calendar/calendar.h"
#include "models/base/ring.h"
#include "traces/options/servers.h"
#include "traces/player/network/slots.h"

namespace hcasim::traces {

/// The links inside servers. Each GPU has one port into a non-blocking switch, and all the
/// transfers that use one direction of a port share it, in proportion to their weights.
class ScaleUpNetwork : Pinned {
public:
    /// One direction of a GPU's port.
    class Link : Pinned {
    public:
        Link(ScaleUpNetwork& network, bool is_outward);

        /// Calls `done` when the link has carried so many bytes more. With `is_reduced`, they are
        /// those of a reduction or a multicast in the switch.
        void carry(double bytes, bool is_reduced, double weight, Callback<> done);

    private:
        friend class ScaleUpNetwork;

        struct Transfer {
            bool operator<(const Transfer& other) const {
                return std::pair(end, number) > std::pair(other.end, other.number);
            }

            double end;
            std::uint64_t number;
            double weight;
            Callback<> done;
        };

        void catch_up();
        void plan_check();
        void check();

        ScaleUpNetwork& m_network;
        Probe m_probe;
        /// The picoseconds of the link that an endless transfer of weight 1 would have had, as of
        /// `m_served_at`. Each transfer ends when this reaches its own `end`.
        double m_served = 0;
        double m_weights = 0;
        Time m_served_at;
        Time m_next_check = Time::never();
        std::uint64_t m_count = 0;
        std::priority_queue<Transfer> m_transfers;
    };

    ScaleUpNetwork(Calendar& calendar, const ServerOptions& options);

    Link& link(std::uint32_t host, bool is_outward);
    const ServerOptions& options() const { return m_options; }
    Time latency() const { return m_options.latency; }

    /// Sends between two GPUs. A pair's short messages arrive in order, as do its long ones.
    void send(std::uint32_t source, std::uint32_t destination, std::uint64_t bytes, bool is_short,
              std::function<void()> on_arrival);

    /// Counts bytes that have left a GPU. send() counts its own.
    void count(std::uint64_t bytes) { m_bytes += bytes; }
    std::uint64_t bytes() const { return m_bytes; }
    Time busy_until() const { return m_busy_until; }

private:
    /// The messages from one GPU to another, which go one at a time.
    struct Lane {
        void start_next();
        void on_carried();

        ScaleUpNetwork& network;
        std::array<Link*, 2> links;
        /// Each message's length, and its slot in `m_arrivals`.
        Ring<std::pair<std::uint64_t, std::uint32_t>> messages;
        std::size_t links_left = 0;
    };

    /// Schedules an event in the calendar's present region. All servers share the same events, and
    /// each server lies within one region.
    template <class Argument>
    void schedule(Time when, const Event& event, Argument argument) {
        m_busy_until = std::max(m_busy_until, when);
        m_calendar.schedule(when, event.in(m_calendar.region()), argument);
    }

    void check(Link* link) { link->check(); }
    void arrive(std::uint64_t arrival);

    Calendar& m_calendar;
    ServerOptions m_options;
    double m_ps_per_byte;
    std::map<std::pair<std::uint32_t, bool>, Link> m_links;
    std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, Lane> m_lanes;
    Slots<std::function<void()>> m_arrivals;
    Event m_check;
    Event m_arrive;
    std::uint64_t m_bytes = 0;
    Time m_busy_until;
};

}  // namespace hcasim::traces
