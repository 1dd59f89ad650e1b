#include "testbenches/watchers.h"

#include <fmt/format.h>

#include "models/base/text.h"
#include "models/wire/simulated_frame.h"

namespace hcasim::bench {
namespace {

/// Beyond every host's, for the source of a switch's PFC frames.
constexpr wire::Address kSwitchAddress = 0xFFFFFE;

}  // namespace

fabric::CableEnd find_port(std::string_view text, const fabric::Topology& topology,
                           std::uint32_t hosts) {
    const fabric::CableEnd port = topology.find(text);
    if (port.is_host() && port.node >= hosts) {
        throw InputError(fmt::format("there is no host {}: the run has {}", port.node, hosts));
    }
    if (port.port == fabric::kNone) {
        throw InputError(quote(text) + " is not a port such as host3 or leaf0:5");
    }
    return port;
}

PortCapture::PortCapture(Cluster& cluster, const Config& config, fabric::CableEnd port, Sink sink)
    : m_calendar(cluster.calendar()),
      m_framing(config.hca.link.framing),
      m_port(port),
      m_writer(m_framing.is_ethernet(), config.snap_length.count32()),
      m_sink(std::move(sink)) {
    m_sink(m_writer.file_header());
    cluster.fabric().network().port_at(port)->add_tap(*this);
}

void PortCapture::on_packet(Direction /*direction*/, const wire::Packet& packet) {
    m_sink(m_writer.record(m_calendar.now() - m_time_zero, wire::bytes_of(packet, m_framing)));
}

void PortCapture::on_pfc_frame(Direction direction, std::uint8_t priority, std::uint16_t quanta) {
    const bool from_host = direction == Direction::out && m_port.is_host();
    const wire::Mac source = wire::mac_of(
        from_host ? m_port.node : kSwitchAddress - (direction == Direction::in ? 1 : 0));
    m_sink(m_writer.record(m_calendar.now() - m_time_zero,
                           wire::encode_pfc(source, priority, quanta)));
}

ProtocolWatch::ProtocolWatch(Cluster& cluster, std::uint32_t hosts) {
    for (std::uint32_t host = 0; host < hosts; ++host) {
        cluster.hca(host).port().add_tap(*this);
    }
}

void ProtocolWatch::on_packet(Direction direction, const wire::Packet& packet) {
    if (direction == Direction::out && packet.lane() != link::kManagementLane && !packet.raw) {
        m_analyser.observe(++m_packets, {packet.source, packet.destination, packet.header.dest_qp},
                           packet.header);
    }
}

}  // namespace hcasim::bench
