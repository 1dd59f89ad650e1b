#include "testbenches/cluster/watchers.h"

#include <fmt/format.h>

#include "fabric/topology/load.h"
#include "models/base/text.h"
#include "models/wire/simulated_frame.h"

namespace hcasim::bench {
namespace {

/// Beyond every host's, for the source of a switch's PFC frames.
constexpr wire::Address kSwitchAddress = 0xFFFFFE;

}  // namespace

IslandPort find_port(const Config& config, std::uint32_t hosts) {
    std::string text = lower_case(config.capture_port);
    std::size_t island = 0;
    if (config.islands.is_mixed) {
        const std::string number = text.substr(text.starts_with("host") ? 4 : 0);
        const bool is_host =
            !number.empty() && number.find_first_not_of("0123456789") == std::string::npos;
        if (is_host && parse_count(number) >= hosts) {
            throw InputError(fmt::format("there is no host {}: the run has {}", number, hosts));
        }
        if (is_host ? parse_count(number) >= config.fabric.island.hosts
                    : text.starts_with("roce.")) {
            island = 1;
            text = is_host ? std::to_string(parse_count(number) - config.fabric.island.hosts)
                           : text.substr(5);
        }
    }
    const Config& own = *config.all_islands()[island];
    const fabric::Topology topology =
        fabric::load_topology(own.fabric.topology, own.fabric.format, own.fabric.ports);
    const fabric::CableEnd port = topology.find(island == 0 ? config.capture_port : text);
    if (const std::uint32_t host = topology.adapter_of(port.node);
        port.is_host() && host >= own.own_hosts(hosts)) {
        throw InputError(fmt::format("there is no host {}: the run has {}", host, hosts));
    }
    if (port.port == fabric::kNone) {
        throw InputError(quote(config.capture_port) + " is not a port such as host3 or leaf0:5");
    }
    return {island, port};
}

PortCapture::PortCapture(Cluster& cluster, const Config& config, IslandPort port, Sink sink)
    : m_calendar(cluster.calendar()),
      m_framing(cluster.plan(port.island).link.framing),
      m_writer(m_framing.is_ethernet(), config.snap_length.count32()),
      m_sink(std::move(sink)) {
    if (port.end.is_host()) {
        m_host = cluster.plan(port.island).parameters.island.first_address + port.end.node;
    }
    m_sink(m_writer.file_header());
    cluster.fabric(port.island).network().port_at(port.end)->add_tap(*this);
}

void PortCapture::on_packet(Direction /*direction*/, const wire::Packet& packet) {
    m_sink(m_writer.record(m_calendar.now() - m_time_zero, wire::bytes_of(packet, m_framing)));
}

void PortCapture::on_pfc_frame(Direction direction, std::uint8_t priority, std::uint16_t quanta) {
    const bool from_host = direction == Direction::out && m_host;
    const wire::Mac source =
        wire::mac_of(from_host ? *m_host : kSwitchAddress - (direction == Direction::in ? 1 : 0));
    m_sink(m_writer.record(m_calendar.now() - m_time_zero,
                           wire::encode_pfc(source, priority, quanta)));
}

ProtocolWatch::ProtocolWatch(Cluster& cluster, std::uint32_t hosts)
    : m_topology(cluster.plan().topology) {
    for (std::uint32_t host = 0; host < hosts; ++host) {
        for (std::uint32_t port = 0; port < m_topology.ports_of(host).size(); ++port) {
            cluster.hca(host).port(port).add_tap(*this);
        }
    }
}

void ProtocolWatch::on_packet(Direction direction, const wire::Packet& packet) {
    if (direction == Direction::out && packet.lane() != link::kManagementLane && !packet.raw &&
        !packet.pds.is_control()) {
        m_analyser.observe(++m_packets,
                           {m_topology.adapter_of(packet.source),
                            m_topology.adapter_of(packet.destination), packet.header.dest_qp},
                           packet.header);
    }
}

}  // namespace hcasim::bench
