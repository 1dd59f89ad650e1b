#pragma once

#include <array>

#include "models/hca/context/refusing_resource.h"
#include "models/hca/parameters.h"

namespace hcasim::hca {

/// What each lane holds between the cable and PCIe. Flow control looks at whole frames, which is
/// enough while it guards the buffer. Without it, a frame must find room from its first byte on.
class ReceiveBuffer {
public:
    ReceiveBuffer(Calendar& calendar, const Parameters& parameters);

    const Probe& probe() const { return m_room.probe(); }

    /// The frame's last byte has just come, at this rate. It holds its bytes even if it has
    /// overflowed, until it is released.
    bool admit(const wire::Packet& packet, Rate rate) {
        std::uint32_t& held = m_held[packet.lane()];
        held += packet.frame_bytes();
        if (m_calendar.profiler().enabled()) [[unlikely]] {
            report();
        }
        return held + m_last_release.bytes <= m_capacity || !has_overflowed(packet, rate);
    }

    void release(const wire::Packet& packet, bool was_stored) {
        m_held[packet.lane()] -= packet.frame_bytes();
        if (was_stored) {
            m_last_release = {m_calendar.now(), packet.frame_bytes(), packet.lane()};
        }
        if (m_calendar.profiler().enabled()) [[unlikely]] {
            report();
        }
    }

    void refuse(const wire::Packet& packet) { m_room.on_refused(m_calendar, packet); }
    void on_executed(const wire::Packet& packet) { m_room.on_executed(m_calendar, packet); }

private:
    struct Release {
        Time when;
        std::uint32_t bytes = 0;
        std::uint8_t lane = 0;
    };

    bool has_overflowed(const wire::Packet& packet, Rate rate) const;
    void report() const;

    Calendar& m_calendar;
    Release m_last_release;
    std::uint32_t m_capacity;
    std::array<std::uint32_t, link::kMostVirtualLanes> m_held{};
    const link::Parameters& m_link;
    RefusingResource m_room;
};

}  // namespace hcasim::hca
