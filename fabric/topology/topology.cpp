#include "fabric/topology/topology.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::fabric {
namespace {

constexpr std::uint64_t kMaxCables = 4ULL * kMaxHosts;
/// Locally administered, so that they are no vendor's.
constexpr std::uint64_t kFirstHostGuid = 0x0200'0000'0100'0001;
constexpr std::uint64_t kFirstSwitchGuid = 0x0200'0000'0200'0000;

std::string folded(std::string_view name) {
    std::string text = lower_case(name);
    std::erase(text, ' ');
    return text;
}

bool is_number(std::string_view text) {
    return !text.empty() && text.size() < 10 &&
           text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string suffix_of(AdapterPort place) {
    return place.index == 0 ? "" : fmt::format(":{}", place.index + 1);
}

/// Splits `NAME:PORT`. The port is empty if there is none, as in `host:3`.
std::pair<std::string_view, std::string_view> node_and_port(std::string_view name) {
    const std::size_t colon = name.rfind(':');
    const std::string_view port =
        colon == std::string_view::npos ? "" : trimmed(name.substr(colon + 1));
    if (!is_number(port)) {
        return {name, ""};
    }
    if (folded(name.substr(0, colon)) == "host") {
        return {port, ""};
    }
    return {name.substr(0, colon), port};
}

std::vector<CableEnd> nodes_called(const Topology& topology, const std::string& name) {
    // No node has the GUID 0.
    const std::uint64_t guid = name.starts_with("0x") ? parse_hex(name).value_or(0) : 0;
    std::vector<CableEnd> found;
    for (std::uint32_t node = 0; node < topology.switch_count(); ++node) {
        if (topology.switches[node].guid == guid || folded(topology.switches[node].name) == name) {
            found.push_back(CableEnd::at(node, kNone));
        }
    }
    for (std::uint32_t host = 0; host < topology.host_count(); ++host) {
        const HostPlan& plan = topology.hosts[host];
        if (plan.guid == guid || (!name.empty() && folded(plan.name) == name)) {
            found.push_back(CableEnd::host(host));
        }
    }
    return found;
}

}  // namespace

void check_size(std::uint64_t hosts, std::uint64_t switches, std::uint64_t cables) {
    if (hosts > kMaxHosts || switches > kMaxHosts || cables > kMaxCables) {
        throw InputError(fmt::format(
            "{} hosts, {} switches and {} cables are too many: the limits are {}, {} and {}", hosts,
            switches, cables, kMaxHosts, kMaxHosts, kMaxCables));
    }
}

std::vector<std::uint32_t> Topology::ports_of(std::uint32_t adapter) const {
    std::vector ports{adapter};
    for (AdapterPort next{1, adapter};; ++next.index) {
        const auto found = std::ranges::lower_bound(further_ports, next);
        if (found == further_ports.end() || *found != next) {
            return ports;
        }
        ports.push_back(adapter_count() +
                        static_cast<std::uint32_t>(found - further_ports.begin()));
    }
}

std::string Topology::description_of(std::uint32_t host) const {
    const AdapterPort place = place_of(host);
    const std::string& name = hosts[place.adapter].name;
    return (name.empty() ? fmt::format("host{}", place.adapter) : name) + suffix_of(place);
}

std::string Topology::host_name(std::uint32_t host) const {
    const AdapterPort place = place_of(host);
    const std::string number = fmt::format("host{}", place.adapter);
    const std::string& name = hosts[place.adapter].name;
    const bool is_named = !name.empty() && name != number;
    return number + suffix_of(place) + (is_named ? fmt::format(" ({})", name) : "");
}

std::string Topology::name_of(CableEnd end) const {
    if (!end.is_switch()) {
        return end.is_host() ? host_name(end.node) : "an unused port";
    }
    const std::string& name = switches[end.node].name;
    return end.port == kNone ? name : fmt::format("{}:{}", name, end.port + 1);
}

CableEnd Topology::find_node(std::string_view name) const {
    const std::string wanted = folded(name);
    const std::vector<CableEnd> found = nodes_called(*this, wanted);
    if (found.size() > 1) {
        throw InputError(
            fmt::format("{} nodes are called {}: name one by its GUID", found.size(), quote(name)));
    }
    if (!found.empty()) {
        return found.front();
    }
    const bool is_switch = wanted.starts_with("switch");
    const std::string number = wanted.substr(is_switch ? 6 : wanted.starts_with("host") ? 4 : 0);
    if (!is_number(number)) {
        std::vector<std::string> names;
        names.reserve(switches.size());
        for (const SwitchPlan& plan : switches) {
            names.push_back(plan.name);
        }
        throw InputError(fmt::format("{} has no host or switch {}{}", printable(spec), quote(name),
                                     suggestion(name, names)));
    }
    const auto index = static_cast<std::uint32_t>(parse_count(number));
    const std::uint32_t count = is_switch ? switch_count() : adapter_count();
    if (index >= count) {
        throw InputError(fmt::format("there is no {} {}: {} has {}", is_switch ? "switch" : "host",
                                     index, printable(spec), count));
    }
    return is_switch ? CableEnd::at(index, kNone) : CableEnd::host(index);
}

CableEnd Topology::find(std::string_view name) const {
    const auto [node, port] = node_and_port(name);
    const CableEnd end = find_node(node);
    if (port.empty()) {
        return end;
    }
    const std::size_t ports = end.is_host() ? ports_of(end.node).size() : switches[end.node].ports;
    const std::uint64_t number = parse_count(port);
    if (number == 0 || number > ports) {
        throw InputError(fmt::format("{} has ports 1 to {}", name_of(end), ports));
    }
    const auto index = static_cast<std::uint32_t>(number - 1);
    return end.is_host() ? CableEnd::host(ports_of(end.node)[index])
                         : CableEnd::at(end.node, index);
}

std::vector<CableEnd> Topology::find_all(std::string_view name) const {
    const CableEnd end = find(name);
    if (!end.is_host() || !node_and_port(name).second.empty()) {
        return {end};
    }
    std::vector<CableEnd> ends;
    for (const std::uint32_t host : ports_of(end.node)) {
        ends.push_back(CableEnd::host(host));
    }
    return ends;
}

void Topology::assign_guids() {
    for (std::uint32_t host = 0; host < host_count(); ++host) {
        // The node's GUID is one less than its port's.
        hosts[host].guid = hosts[host].guid != 0 ? hosts[host].guid : kFirstHostGuid + 2 * host;
    }
    for (std::uint32_t node = 0; node < switch_count(); ++node) {
        switches[node].guid =
            switches[node].guid != 0 ? switches[node].guid : kFirstSwitchGuid + node;
    }
}

}  // namespace hcasim::fabric
