#pragma once

#include <deque>
#include <span>

#include "fabric/network/pause_watch.h"
#include "fabric/switch/switch.h"
#include "models/base/message_buffer.h"

namespace hcasim::fabric {

/// The switches and cables of a plan: plain objects on the calendar, with nothing set in them yet.
class Network : Pinned {
public:
    /// `hosts` are the end ports, by address. Those that are null, and the topology's others, are
    /// idle.
    Network(Calendar& calendar, wire::PacketPool& pool, const Plan& plan,
            std::span<link::Port* const> hosts);

    Calendar& calendar() { return m_calendar; }
    Time now() const { return m_calendar.now(); }
    const PauseWatch& pause_watch() const { return m_pause_watch; }
    wire::PacketPool& pool() { return m_pool; }
    const Plan& plan() const { return m_plan; }

    Switch& switch_at(std::size_t index) const { return *m_switches[index]; }
    /// Null for an idle host, unless a subnet manager needs its port.
    link::Port* port_at(CableEnd end) const;
    /// The ports of the hosts, and then of the switches.
    std::vector<CableEnd> all_ports() const;

    /// Sets at once all that a subnet manager would.
    void configure();
    void install(const Routes& routes, std::uint32_t node);
    /// Gives a cable the rate and errors that it has after so many of the plan's changes.
    void tune(std::uint32_t cable, std::size_t applied);

    /// What its switches have counted and seen, for the other processes of a parallel run.
    void pack_findings(MessageBuffer& buffer) const;
    void merge_findings(MessageBuffer& buffer);

private:
    /// Drops what it gets.
    class IdleHost final : link::PortOwner {
    public:
        IdleHost(Calendar& calendar, wire::PacketPool& pool, const Plan& plan);

        link::Port port;

    private:
        void on_received(std::uint32_t number, wire::Packet* packet) override;
        void on_sent(wire::Receipt /*receipt*/) override {}

        wire::PacketPool& m_pool;
    };

    void lay_cable(std::uint32_t index);

    Calendar& m_calendar;
    wire::PacketPool& m_pool;
    const Plan& m_plan;
    std::vector<link::Port*> m_hosts;
    std::deque<IdleHost> m_idle_hosts;
    std::vector<std::uint32_t> m_leaf_of;
    PauseWatch m_pause_watch;
    std::vector<std::unique_ptr<Switch>> m_switches;
};

}  // namespace hcasim::fabric
