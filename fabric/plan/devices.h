#pragma once

#include <map>
#include <set>

#include "fabric/plan/switch_settings.h"
#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// One device's settings, or those of several that are alike.
struct Device {
    SwitchSettings settings;
    /// Those whose values were given for it alone.
    std::set<std::string> own_keys;
};

/// By the first host that each holds for. Only the link::Parameters of these count.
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
