#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/base/calendar.h"
#include "models/base/timer.h"
#include "models/link/counters.h"
#include "models/link/flow_control.h"
#include "models/link/parameters.h"
#include "models/wire/packet.h"

namespace hcasim::link {

/// The adapter or switch that a port belongs to.
class PortOwner {
public:
    /// The packet takes up the port's receive buffer until Port::release().
    virtual void on_received(std::uint32_t port, wire::Packet* packet) = 0;
    /// The last byte of a packet has left.
    virtual void on_sent(wire::Receipt receipt) = 0;

protected:
    ~PortOwner() = default;
};

/// Watches a port, both ways, and changes nothing.
class Tap {
public:
    enum class Direction : std::uint8_t { in, out };

    virtual void on_packet(Direction direction, const wire::Packet& packet) = 0;
    virtual void on_pfc_frame(Direction direction, std::uint8_t priority, std::uint16_t quanta) = 0;

protected:
    ~Tap() = default;
};

/// The receiving side of a port, as its owner builds it.
struct Receiver {
    /// For each lane. With PFC this is the xoff threshold, and the headroom comes on top.
    Bytes buffer;
    /// Hands a packet over once its routing headers are in, rather than all of it.
    bool cut_through = false;
    /// From then until the owner gets the packet.
    Time latency;
};

/// One end of a cable, in an adapter or a switch: a queue for each lane, and FlowControl.
class alignas(64) Port : Pinned {
public:
    Port(Calendar& calendar, wire::PacketPool& pool, const Parameters& parameters,
         const Receiver& receiver, PortOwner& owner, std::uint32_t number = 0);

    /// Lays a cable, and gives each end its first credits.
    static void connect(Port& first, Port& second, Rate rate, Time latency);

    /// Once the cable is laid, and before any packet: another makes FlowControl's decisions.
    void use(FlowStandIn& stand_in);

    /// An urgent packet passes the others of its lane, and is subject to the same flow control.
    void send(wire::Packet* packet, bool urgent = false);
    /// Frees what a received packet took of the buffer.
    void release(std::uint8_t lane, std::uint32_t frame_bytes);

    /// Called shortly before each of the port's events, to prefetch what its owner will touch.
    void on_warm(Callback<> warm_owner);
    void add_tap(Tap& tap);
    /// Shows a packet to the taps. The owner calls it, after any faults on the cable.
    void show_received(const wire::Packet& packet) const {
        if (m_tapped) {
            show(Tap::Direction::in, packet);
        }
    }

    bool connected() const { return m_peer_arrival.owner != nullptr; }
    Rate rate() const { return m_rate; }
    const Counters& counters() const { return m_counters; }
    /// Why the port cannot send what it holds, if that is so.
    std::optional<std::string> blockage() const;

private:
    struct alignas(64) Lane : LaneFlow {
        wire::PacketQueue urgent;
        wire::PacketQueue normal;

        wire::PacketQueue& queue() { return urgent.empty() ? normal : urgent; }
        std::uint32_t head_bytes() { return queue().front().frame_bytes(); }
    };

    void attach(Port& peer, Rate rate, Time latency);
    void show(Tap::Direction direction, const wire::Packet& packet) const;
    void show(Tap::Direction direction, ControlFrame frame) const;
    void transmit();
    std::optional<std::uint8_t> arbitrate();
    LaneMask news() const { return m_stood_in ? m_stand_in->news() : m_flow.news(); }
    bool has_credits() const { return m_flow.kind() == FlowKind::credits; }
    void transmit_packet(unsigned lane_number);
    void transmit_control_frame();
    void explain_arrival(Time head_left);
    Time occupy_cable(std::uint32_t frame_bytes);
    void wake_when_free();
    Time await_stand_in();
    void watch_pauses();

    void warm() const;
    void on_transmitted(wire::Receipt receipt);
    void on_arrival(wire::Packet* packet);
    void on_control_frame(ControlFrame frame);
    void on_pause_deadline();

    // What each packet touches comes first, and the lanes follow directly.
    Calendar& m_calendar;
    PortOwner& m_owner;
    Time m_free_at;
    /// When the port last had packets and could send none.
    Time m_blocked_since = Time::never();
    FlowControl m_flow;
    LaneMask m_backlogged = 0;
    std::uint8_t m_gap_bytes;
    bool m_wake_planned : 1 = false;
    bool m_stood_in : 1 = false;
    bool m_warms_owner : 1 = false;
    bool m_tapped : 1 = false;
    bool m_peer_cuts_through : 1 = false;
    std::uint32_t m_number;
    /// The cable's latency and the peer's own.
    Time m_delivery_delay;

    Rate m_rate;
    Event m_transmitted;
    Event m_peer_arrival;
    Counters m_counters;
    Callback<> m_warm_owner;
    FlowLanes<Lane> m_lanes;

    Time m_latency;
    Event m_peer_control;
    wire::PacketPool& m_pool;
    const Parameters& m_parameters;
    Receiver m_receiver;
    std::vector<Tap*> m_taps;
    Timer m_pause_timer;
    FlowStandIn* m_stand_in = nullptr;
    /// With a stand-in, frames leave later than they are chosen. This is when the last has left.
    Time m_late_free_at;
    Probe m_wire_probe;
    Probe m_cable_probe;
    Probe m_blocked_probe;
    Probe m_receiver_probe;
    Probe m_peer_probe = Probe::unclaimed;
};

}  // namespace hcasim::link
