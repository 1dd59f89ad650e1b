#include "fabric/network/gateway.h"

#include "models/base/parameters.h"

namespace hcasim::fabric {

void GatewayParameters::declare(ParameterTable& table) {
    table.add("gateway.latency", latency, {Time{}, Time::ms(10)},
              "From a packet's last byte until its translation can start");
    table.add("gateway.rate", rate, {Rate::mbps(100), Rate::gbps(100'000)},
              "At which it translates, each way. auto is twice link.rate");
    table.add("gateway.buffer", buffer, {Bytes::kib(16), Bytes::mib(256)},
              "For each side and lane: InfiniBand's credits, and Ethernet's pause threshold");
}

Gateway::Gateway(Calendar& calendar, wire::PacketPool& pool, const GatewayParameters& parameters,
                 const Side& infiniband, const Side& ethernet)
    : m_calendar(calendar),
      m_rate(parameters.rate.value_or(Rate{2 * infiniband.link.rate.bits_per_second()})),
      m_ways{Way{infiniband,
                 {calendar,
                  pool,
                  infiniband.link,
                  {parameters.buffer, false, parameters.latency},
                  *this,
                  0},
                 calendar.profiler().add("translation to RoCE", ProbeKind::server)},
             Way{ethernet,
                 {calendar,
                  pool,
                  ethernet.link,
                  {parameters.buffer, false, parameters.latency},
                  *this,
                  1},
                 calendar.profiler().add("translation to InfiniBand", ProbeKind::server)}},
      m_translated(calendar.event<&Gateway::translate>(this)) {}

void Gateway::on_received(std::uint32_t input, wire::Packet* packet) {
    Way& way = m_ways[input];
    way.port.show_received(*packet);
    // What it must give back: the port, the lane, and the size that it had there.
    packet->receipt.note = input << 16 | packet->frame_bytes();
    packet->receipt.flags = packet->lane();
    const Time duration = m_rate.time_for(packet->frame_bytes());
    way.free_at = std::max(way.free_at, m_calendar.now()) + duration;
    way.busy += duration;
    m_calendar.profiler().busy(way.probe, duration);
    m_calendar.profiler().leg(way.probe, way.free_at);
    m_calendar.schedule(way.free_at, m_translated, packet);
}

void Gateway::translate(wire::Packet* packet) {
    Way& out = m_ways[1 - (packet->receipt.note >> 16)];
    const link::Parameters& link = out.side.link;
    const congestion::Parameters& congestion = out.side.congestion;
    wire::TransportHeader& header = packet->header;
    const wire::PacketKind kind = wire::info(header.opcode).kind;
    const bool notifies = kind == wire::PacketKind::notification;
    const bool is_marked =
        packet->congestion == wire::kFecn || packet->ecn() == wire::kCongestionExperienced;
    if (link.framing.is_ethernet()) {
        const link::Marking marking =
            notifies ? link::Marking{static_cast<std::uint8_t>(congestion.cnp_dscp),
                                     static_cast<std::uint8_t>(congestion.cnp_pcp)}
                     : out.side.marking;
        const bool is_capable = congestion.signals().notifications && !notifies &&
                                kind != wire::PacketKind::acknowledge;
        const std::uint8_t ecn = is_capable ? wire::kEcnCapable : 0;
        packet->traffic_class =
            wire::traffic_class(marking.dscp, is_marked ? wire::kCongestionExperienced : ecn);
        packet->service_level = marking.pcp;
        packet->receipt.lane = link.priority_of(marking);
        packet->congestion = notifies ? wire::kBecn : 0;
        header.opcode = notifies ? wire::Opcode::cnp : header.opcode;
    } else {
        packet->traffic_class = 0;
        packet->service_level = out.side.marking.pcp;
        packet->receipt.lane = static_cast<std::uint8_t>(
            out.port.tables().sl_to_vl[packet->service_level] % link.lanes);
        packet->congestion = is_marked ? wire::kFecn : packet->congestion;
        header.opcode = notifies ? wire::Opcode::ib_cnp : header.opcode;
    }
    packet->receipt.frame_bytes =
        static_cast<std::uint16_t>(link.framing.frame_bytes(header.opcode, header.payload_length));
    ++m_packets;
    out.port.send(packet);
}

void Gateway::on_sent(wire::Receipt receipt) {
    m_ways[receipt.note >> 16].port.release(receipt.flags, receipt.note & 0xFFFF);
}

}  // namespace hcasim::fabric
