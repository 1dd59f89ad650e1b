#include "models/hca/context/receive_buffer.h"

#include <algorithm>

namespace hcasim::hca {
namespace {

bool is_guarded(const link::Parameters& link, link::LaneMask lanes) {
    return !link.framing.is_ethernet() || (link.lossless() & lanes) != 0;
}

}  // namespace

ReceiveBuffer::ReceiveBuffer(Calendar& calendar, const Parameters& parameters)
    : m_calendar(calendar),
      m_capacity(parameters.core.receive_buffer.count32() * parameters.core.ports),
      m_link(parameters.link),
      m_room(calendar, "receive buffer",
             is_guarded(m_link, 0xFFFF) ? ProbeKind::receiver_shortage : ProbeKind::loss,
             {m_capacity, "bytes", "nic.receive_buffer"}) {}

/// The buffer was fullest just before the last frame left it.
bool ReceiveBuffer::has_overflowed(const wire::Packet& packet, Rate rate) const {
    const Time since = m_calendar.now() - m_last_release.when;
    if (is_guarded(m_link, link::lane_bit(packet.lane())) || m_last_release.lane != packet.lane() ||
        since >= rate.time_for(packet.frame_bytes())) {
        return false;
    }
    return m_held[packet.lane()] + m_last_release.bytes - rate.bytes_in(since) > m_capacity;
}

/// PFC's headroom lies beyond the capacity, and is left out.
void ReceiveBuffer::report() const {
    m_room.hold(m_calendar, std::min(std::ranges::max(m_held), m_capacity));
}

}  // namespace hcasim::hca
