#include "fabric/flows/trunks.h"

#include <algorithm>
#include <limits>

namespace hcasim::fabric {
namespace {

constexpr const char* kNoTree = "a path does not go up a tree and then down";
constexpr const char* kUneven = "the paths over which packets are spread are not all alike";

double payload_share_of(const link::Parameters& link) {
    return static_cast<double>(link.mtu) /
           (link.framing.frame_bytes(wire::Opcode::write_middle, link.mtu) +
            link.framing.gap_bytes());
}

}  // namespace

Trunks::Trunks(Network& network)
    : m_network(network),
      m_plan(network.plan()),
      m_spreads(m_plan.parameters.routing != Routing::fixed),
      m_payload_share(payload_share_of(m_plan.link)),
      m_levels(m_plan.topology.switch_count(), kNone) {
    find_levels();
}

void Trunks::find_levels() {
    for (bool has_grown = true; has_grown; m_top += has_grown ? 1 : 0) {
        has_grown = false;
        for (const Cable& cable : m_plan.topology.cables) {
            for (const auto& [from, to] :
                 {std::pair{cable.first, cable.second}, std::pair{cable.second, cable.first}}) {
                if (cable.is_used() && level_of(from) == m_top && level_of(to) == kNone) {
                    m_levels[to.node] = m_top + 1;
                    has_grown = true;
                }
            }
        }
    }
}

const Cable& Trunks::cable_at(CableEnd port) const {
    return m_plan.topology.cables[port.is_host() ? m_plan.cable_of_host(port.node)
                                                 : m_plan.cables_of(port.node)[port.port]];
}

CableEnd Trunks::peer_of(CableEnd port) const {
    const Cable& cable = cable_at(port);
    return cable.first == port ? cable.second : cable.first;
}

Trunk* Trunks::refuse(const char* obstacle) {
    m_obstacle = obstacle;
    return nullptr;
}

std::vector<Trunk*> Trunks::path_of(const FlowId& id) {
    wire::Packet packet;
    packet.source = id.source;
    packet.destination = id.destination;
    packet.entropy = id.entropy;
    std::vector path{trunk_of({CableEnd::host(id.source)})};
    while (path.back() != nullptr && path.back()->far != nullptr) {
        Trunk* next = after(*path.back(), packet);
        path.push_back(next == nullptr || next->rank > path.back()->rank ? next : refuse(kNoTree));
    }
    return path.back() == nullptr ? std::vector<Trunk*>{} : path;
}

Trunk* Trunks::after(const Trunk& trunk, const wire::Packet& packet) {
    const CableEnd last = m_plan.peer_of_host(packet.destination);
    const std::vector<std::uint32_t>& switches = trunk.far->switches;
    if (switches.size() == 1 && switches.front() == last.node) {
        return trunk_of({last});
    }
    const std::pair key{&trunk, last.node};
    if (const auto known = m_towards.find(key); known != m_towards.end()) {
        return known->second;
    }
    Ports ports;
    std::size_t each = 0;
    for (const std::uint32_t node : switches) {
        const std::vector<std::uint32_t> outputs =
            m_network.switch_at(node).outputs_for(packet, m_spreads);
        if (outputs.empty()) {
            return refuse("a host cannot be reached");
        }
        if (!ports.empty() && outputs.size() != each) {
            return refuse(kUneven);
        }
        each = outputs.size();
        for (const std::uint32_t port : outputs) {
            ports.push_back(CableEnd::at(node, port));
        }
    }
    Trunk* next = trunk_of(ports);
    if (m_spreads && next != nullptr) {
        m_towards[key] = next;
    }
    return next;
}

/// A port belongs to one trunk, so two sets of ports must be the same or apart.
Trunk* Trunks::trunk_of(const Ports& ports) {
    const auto present = [this](CableEnd port) {
        const auto entry = m_by_port.find(m_network.port_at(port));
        return entry == m_by_port.end() ? nullptr : entry->second;
    };
    Trunk* trunk = present(ports.front());
    if (!std::ranges::all_of(ports, [&](CableEnd port) { return present(port) == trunk; }) ||
        (trunk != nullptr && trunk->ports != ports.size())) {
        return refuse(kUneven);
    }
    return trunk != nullptr ? trunk : make(ports);
}

Trunk* Trunks::make(const Ports& ports) {
    Trunk& trunk = m_trunks.emplace_back();
    trunk.ports = 0;
    Ports peers;
    for (const CableEnd port : ports) {
        if (!add_port(port, trunk)) {
            return nullptr;
        }
        add_buffer(port, trunk);
        peers.push_back(peer_of(port));
    }
    std::tie(trunk.wire, trunk.blocked) = m_network.port_at(ports.front())->probes();
    trunk.near = pool_of(ports);
    trunk.far = pool_of(peers);
    if (trunk.far != nullptr) {
        trunk.alpha /= static_cast<double>(trunk.far->switches.size());
        // Much less, and the credits' round trip would hold it back.
        if (trunk.limit() < 4 * trunk.latency * trunk.rate) {
            return refuse("a switch's buffer is small for its cables");
        }
    }
    for (const CableEnd port : ports) {
        m_by_port[m_network.port_at(port)] = &trunk;
    }
    const auto opposite = m_by_port.find(m_network.port_at(peers.front()));
    if ((trunk.near == nullptr || trunk.far == nullptr) && opposite != m_by_port.end()) {
        trunk.opposite = opposite->second;
        opposite->second->opposite = &trunk;
    }
    return &trunk;
}

bool Trunks::add_port(CableEnd port, Trunk& trunk) {
    const link::Port& own = *m_network.port_at(port);
    const CableEnd peer = peer_of(port);
    const std::uint32_t level = level_of(port);
    const double rate = static_cast<double>(own.rate().bits_per_second()) / 8e9 * m_payload_share;
    const double latency =
        (own.cable_latency() + (peer.is_switch() ? m_plan.latency_of(peer.node) : Time{})).in_ns();
    const std::uint32_t rank = level_of(peer) >= level ? level : 2 * m_top - level;
    const char* obstacle = nullptr;
    if (!own.active() || own.loses_packets()) {
        obstacle = "a cable loses packets";
    } else if (level != 0 && level_of(peer) == level) {
        obstacle = kNoTree;
    } else if (level == 0 && own.nominal_rate() > m_plan.link.rate) {
        obstacle = "a host's cable is faster than link.rate";
    } else if (trunk.ports > 0 &&
               (rank != trunk.rank || std::abs(rate * trunk.ports / trunk.rate - 1) > 1e-6)) {
        obstacle = kUneven;
    }
    if (obstacle != nullptr) {
        refuse(obstacle);
        return false;
    }
    trunk.rank = rank;
    trunk.rate += rate;
    trunk.latency += (latency - trunk.latency) / ++trunk.ports;
    return true;
}

void Trunks::add_buffer(CableEnd port, Trunk& trunk) {
    const CableEnd peer = peer_of(port);
    if (!m_plan.is_ethernet()) {
        const auto bytes = m_plan.parameters.switches.buffer.for_credits().count();
        trunk.reserve += static_cast<double>(bytes) * m_payload_share;
        return;
    }
    if (port.is_switch()) {
        const PortBuffer& levels = m_network.switch_at(port.node).buffer_plan().ports[port.port];
        trunk.kmin += levels.kmin * m_payload_share;
        trunk.kmax += levels.kmax * m_payload_share;
        trunk.pmax = m_plan.settings_of(port.node).ecn.pmax;
    }
    if (!m_plan.link.pfc) {
        trunk.reserve = std::numeric_limits<double>::infinity();
    } else if (peer.is_switch()) {
        const BufferPlan& buffer = m_network.switch_at(peer.node).buffer_plan();
        const bool is_fixed = buffer.fixed != 0;
        trunk.reserve +=
            (is_fixed ? buffer.fixed : buffer.ports[peer.port].reserve) * m_payload_share;
        trunk.alpha += is_fixed ? 0 : buffer.ports[peer.port].alpha;
    }
}

BufferPool* Trunks::pool_of(const Ports& ports) {
    if (ports.front().is_host()) {
        return nullptr;
    }
    std::vector<std::uint32_t> switches;
    for (const CableEnd port : ports) {
        switches.push_back(port.node);
    }
    std::ranges::sort(switches);
    switches.erase(std::unique(switches.begin(), switches.end()), switches.end());
    const auto [entry, is_new] = m_pools.try_emplace(switches, BufferPool{switches});
    for (std::size_t index = 0; is_new && m_plan.is_ethernet() && index < switches.size();
         ++index) {
        const std::uint64_t bytes = m_network.switch_at(switches[index]).buffer_plan().pool;
        entry->second.size += static_cast<double>(bytes) * m_payload_share;
    }
    return &entry->second;
}

}  // namespace hcasim::fabric
