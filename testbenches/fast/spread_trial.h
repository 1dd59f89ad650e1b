#pragma once

#include "fabric/flows/flow_network.h"
#include "testbenches/fast/rig.h"

namespace hcasim::bench {

/// Finds what links lose because packets, unlike flows, are not spread over them quite evenly. It
/// has three leaves like the run's first, and each host writes to one in each of the other two.
class SpreadTrial {
public:
    SpreadTrial(const Config& config, const fabric::FlowAdapter& adapter);

    /// About what it sends as packets. Zero if a leaf has no choice of uplinks.
    double bytes() const;
    /// Sends the traffic as flows and then as packets, and gives the share by which packets are
    /// slower.
    double run() const;

private:
    struct Unheeded final : fabric::FlowOwner {
        void on_first_byte(double /*time*/) override {}
        void on_last_byte(double /*time*/) override {}
    };

    std::uint32_t peer_of(std::uint32_t host, std::uint32_t qp) const;
    host::Task<double> send_flows(Rig& rig) const;
    host::Task<double> send_packets(Rig& rig) const;
    host::Task<> compare(Rig& rig, double& loss) const;

    const Config& m_config;
    fabric::FlowAdapter m_adapter;
    /// Of one leaf.
    std::uint32_t m_hosts = 0;
    std::uint32_t m_uplinks = 0;
    /// The traffic settles for this long, and is then measured for twice as long.
    Time m_settling;
};

}  // namespace hcasim::bench
