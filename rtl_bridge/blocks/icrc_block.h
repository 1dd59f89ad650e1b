#pragma once

#include "models/hca/common/stand_ins.h"
#include "rtl_bridge/harness/channel.h"
#include "rtl_bridge/pins/icrc_pins.h"

namespace hcasim::rtl {

/// Puts an RTL block on one direction of a port, to compute or to check each packet's ICRC.
class IcrcBlock final : public hca::IcrcStandIn, Pinned {
public:
    enum class Role : std::uint8_t { sender, receiver };

    IcrcBlock(const Site& site, Role role, const wire::Framing& framing, Rate rate);

    Channel& channel() { return m_channel; }
    Time pass(wire::Packet& packet) override;

    /// Takes a packet from its first covered header through its ICRC. Returns whether the block
    /// agrees with that ICRC, and in lockstep checks that this is what `intact` says.
    bool agrees(wire::Network network, wire::OctetSpan bytes, bool intact,
                const wire::TransportHeader* header = nullptr);

private:
    Channel m_channel;
    Role m_role;
    wire::Framing m_framing;
    Rate m_rate;
    std::size_t m_beats = 0;
};

}  // namespace hcasim::rtl
