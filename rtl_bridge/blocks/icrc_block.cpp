#include "rtl_bridge/blocks/icrc_block.h"

#include <cstring>

#include "models/wire/simulated_frame.h"

namespace hcasim::rtl {

IcrcBlock::IcrcBlock(const Site& site, Role role, const wire::Framing& framing, Rate rate)
    : m_channel(site.name().c_str(), site, Contract::of<IcrcBeat, IcrcResult>()),
      m_role(role),
      m_framing(framing),
      m_rate(rate) {
    // In the order of wire::Network.
    constexpr std::array kFeatures{Feature::ib, Feature::roce, Feature::roce1};
    m_channel.require(kFeatures.at(static_cast<std::size_t>(framing.network)));
}

Time IcrcBlock::pass(wire::Packet& packet) {
    const wire::Octets frame = wire::bytes_of(packet, m_framing);
    const std::size_t start = m_framing.ethernet_bytes();
    const std::size_t end =
        m_framing.end_of_icrc(packet.header.opcode, packet.header.payload_length);
    // What a sender computes wrongly, its receiver drops.
    packet.corrupt = !agrees(m_framing.network, wire::OctetSpan(frame).subspan(start, end - start),
                             !packet.corrupt, &packet.header);

    // The block works on a packet while it passes on the cable. So the packet waits only for the
    // pipeline, and for as long as the block is slower than the cable.
    const Time streaming = m_channel.site().cycle * static_cast<std::int64_t>(m_beats - 1);
    const Time hidden = std::min(streaming, m_rate.time_for(packet.frame_bytes()));
    return std::max(m_channel.now(), m_channel.ready_at() - hidden);
}

bool IcrcBlock::agrees(wire::Network network, wire::OctetSpan bytes, bool intact,
                       const wire::TransportHeader* header) {
    const bool sends = m_role == Role::sender;
    std::uint32_t icrc = 0;
    std::memcpy(&icrc, bytes.last(wire::kIcrcBytes).data(), sizeof icrc);

    Exchange& exchange = m_channel.begin();
    for (auto rest = bytes.first(bytes.size() - (sends ? sizeof icrc : 0)); !rest.empty();) {
        const std::size_t count = std::min(rest.size(), IcrcBeat::kBytes);
        exchange.beats.push_back(
            Codec::pack(IcrcBeat{network, count == rest.size(), rest.first(count)}));
        rest = rest.subspan(count);
    }
    m_beats = exchange.beats.size();
    if (header != nullptr) {
        exchange.qp = header->dest_qp;
        exchange.packet = *header;
    }
    const IcrcResult result = m_channel.decide(exchange, [&] {
        return IcrcResult{icrc, intact, sends, !sends};
    });
    return sends ? result.icrc == icrc : result.intact;
}

}  // namespace hcasim::rtl
