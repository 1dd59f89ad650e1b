#include "fabric/plan/devices.h"

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::fabric {
namespace {

std::vector<std::uint32_t> switches_named(const std::string& name, const Topology& topology) {
    std::vector<std::uint32_t> nodes;
    if (name.ends_with('*')) {
        const std::string start = lower_case(name.substr(0, name.size() - 1));
        for (std::uint32_t node = 0; node < topology.switch_count(); ++node) {
            if (lower_case(topology.switches[node].name).starts_with(start)) {
                nodes.push_back(node);
            }
        }
    } else if (const CableEnd end = topology.find_node(name); end.is_switch()) {
        nodes.push_back(end.node);
    }
    if (nodes.empty()) {
        throw InputError(quote(name) + " is no switch. A host is given by its number alone");
    }
    return nodes;
}

}  // namespace

Devices::Devices(const Topology& topology, const SwitchSettings& common,
                 const std::vector<SwitchRule>& rules, HostDevices hosts)
    : m_common{common}, m_hosts(std::move(hosts)) {
    m_hosts.try_emplace(0, m_common);
    try {
        for (const SwitchRule& rule : rules) {
            for (const std::uint32_t node : switches_named(rule.name, topology)) {
                Device& device = m_switches.try_emplace(node, m_common).first->second;
                rule.apply(device.settings);
                device.own_keys.insert(rule.key);
                device.settings.link.check_buffer("switch.buffer",
                                                  device.settings.buffer.for_credits());
            }
        }
    } catch (const InputError& error) {
        throw error.at("switch.overrides");
    }
}

const Device& Devices::at(CableEnd end) const {
    if (!end.is_switch()) {
        return std::prev(m_hosts.upper_bound(end.node))->second;
    }
    const auto own = m_switches.find(end.node);
    return own == m_switches.end() ? m_common : own->second;
}

}  // namespace hcasim::fabric
