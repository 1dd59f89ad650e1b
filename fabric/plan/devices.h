#pragma once

#include <map>
#include <set>

#include "fabric/plan/switch_settings.h"
#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// The settings of one host or switch, or of several that are alike.
struct Device {
    SwitchSettings settings;
    /// The keys of the parameters that were overridden for this device.
    std::set<std::string> own_keys;
};

/// Settings for ranges of hosts, keyed by each range's first host. Only `settings.link` is used.
using HostDevices = std::map<std::uint32_t, Device>;

/// Each host's and switch's settings.
class Devices {
public:
    /// Throws InputError if a rule names no switch.
    Devices(const Topology& topology, const SwitchSettings& common,
            const std::vector<SwitchRule>& rules, HostDevices hosts);

    const Device& at(CableEnd end) const;

private:
    Device m_common;
    HostDevices m_hosts;
    std::map<std::uint32_t, Device> m_switches;
};

}  // namespace hcasim::fabric
