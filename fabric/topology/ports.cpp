#include "fabric/topology/ports.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/base/error.h"

namespace hcasim::fabric {
namespace {

/// Between the parts of one adapter. This is an assumption.
constexpr Time kInnerLatency = Time::ns(10);

void add_plane(Topology& topology, const Topology& first, std::uint32_t plane) {
    const std::uint32_t hosts_before = topology.host_count();
    const std::uint32_t switches_before = topology.switch_count();
    for (std::uint32_t adapter = 0; adapter < first.host_count(); ++adapter) {
        topology.further_ports.push_back({plane, adapter});
        topology.hosts.emplace_back();
    }
    for (SwitchPlan own : first.switches) {
        own.name = fmt::format("plane{}.{}", plane + 1, own.name);
        own.guid = 0;
        own.rule.first_host += hosts_before;
        topology.switches.push_back(std::move(own));
    }
    for (Cable cable : first.cables) {
        for (CableEnd* end : {&cable.first, &cable.second}) {
            end->node += end->is_host() ? hosts_before : 0;
            end->node += end->is_switch() ? switches_before : 0;
        }
        topology.cables.push_back(cable);
    }
}

void repeat_as_planes(Topology& topology, std::uint32_t planes) {
    check_size(topology.hosts.size() * planes, topology.switches.size() * planes,
               topology.cables.size() * planes);
    const Topology first = topology;
    for (std::uint32_t plane = 1; plane < planes; ++plane) {
        add_plane(topology, first, plane);
    }
}

void take_spare_cables(Topology& topology, std::uint32_t ports) {
    for (const SparePort& spare : topology.spare_ports) {
        if (spare.place.index < ports) {
            Cable& cable = topology.cables[spare.cable];
            (spare.is_first_end ? cable.first : cable.second) =
                CableEnd::host(topology.host_count());
            topology.hosts.push_back({"", spare.guid, spare.lid});
            topology.further_ports.push_back(spare.place);
        }
    }
    check_size(topology.hosts.size(), topology.switches.size(), topology.cables.size());
}

/// Whether no switch has a cable in use, and some adapters are not neighbours.
bool needs_forwarding(const Topology& topology) {
    std::set<std::pair<std::uint32_t, std::uint32_t>> neighbours;
    for (const Cable& cable : topology.cables) {
        if (!cable.is_used()) {
            continue;
        }
        if (cable.first.is_switch() || cable.second.is_switch()) {
            return false;
        }
        neighbours.insert(std::minmax(topology.adapter_of(cable.first.node),
                                      topology.adapter_of(cable.second.node)));
    }
    const std::uint64_t adapters = topology.adapter_count();
    return neighbours.size() < adapters * (adapters - 1) / 2;
}

/// Each port gets an element that can pass a packet on to the adapter's other ports. The element's
/// first port has the cable, and its second leads to the adapter.
void add_inner_switches(Topology& topology) {
    const std::uint32_t first_switch = topology.switch_count();
    std::vector<Cable> inner;
    for (std::uint32_t host = 0; host < topology.host_count(); ++host) {
        const std::vector<std::uint32_t> ports = topology.ports_of(topology.adapter_of(host));
        const std::uint32_t own = topology.index_of(host);
        topology.switches.push_back(
            {.name = fmt::format("{}.switch{}", topology.description_of(ports.front()), own + 1),
             .ports = static_cast<std::uint32_t>(ports.size()) + 1,
             .latency = kInnerLatency,
             .host = host});
        for (std::uint32_t other = 0; other < own; ++other) {
            inner.push_back({CableEnd::at(first_switch + host, 2 + other),
                             CableEnd::at(first_switch + ports[other], 1 + own)});
        }
    }
    for (Cable& cable : topology.cables) {
        for (CableEnd* end : {&cable.first, &cable.second}) {
            if (end->is_host()) {
                inner.push_back({*end, CableEnd::at(first_switch + end->node, 1), cable.rate});
                *end = CableEnd::at(first_switch + end->node, 0);
            }
        }
    }
    for (Cable& cable : inner) {
        cable.latency = kInnerLatency;
        cable.is_inner = true;
        topology.cables.push_back(cable);
    }
    topology.notes.emplace_back("it has no switch, so adapters pass on each other's packets");
}

void note_idle_cables(Topology& topology) {
    const auto idle = std::ranges::count(topology.cables, false, &Cable::is_used) -
                      static_cast<std::ptrdiff_t>(topology.scale_up ? topology.scale_up->links : 0);
    if (idle > 0) {
        topology.notes.push_back(
            fmt::format("{} cables carry nothing: they lead to an adapter's second port, a router "
                        "or an aggregation node",
                        idle));
    }
}

}  // namespace

std::uint32_t usual_ports(const Topology& topology) {
    if (!topology.bonds_ports || topology.spare_ports.empty()) {
        return 1;
    }
    const AdapterPort last = topology.spare_ports.back().place;
    if (last.index >= kMostAdapterPorts) {
        throw InputError(fmt::format(
            "{} has {} ports to the network, and an adapter has at most {}. --set nic.ports={} "
            "runs on its first ones",
            topology.host_name(last.adapter), last.index + 1, kMostAdapterPorts,
            kMostAdapterPorts));
    }
    return last.index + 1;
}

void use_ports(Topology& topology, std::uint32_t ports) {
    take_spare_cables(topology, ports);
    note_idle_cables(topology);
    if (ports > 1 && topology.spare_ports.empty()) {
        repeat_as_planes(topology, ports);
    } else if (ports > 1 && needs_forwarding(topology)) {
        add_inner_switches(topology);
    }
}

}  // namespace hcasim::fabric
