#pragma once

#include "fabric/management/discovery.h"
#include "fabric/management/rerouter.h"

namespace hcasim::fabric {

/// The manager of one subnet. Each sweep discovers the whole subnet, routes it, sets what has to
/// change, and activates new links.
class SubnetManager : Pinned {
public:
    /// It runs on `host`, whose agent this is. `own_cables` are those of its subnet. With
    /// `sm.bring_up`, the first sweep starts when the calendar next runs.
    SubnetManager(Network& network, std::uint32_t host, Agent& agent, std::vector<bool> own_cables,
                  Rerouter::Listener listener);

private:
    enum class Phase : std::uint8_t { idle, discovering, routing, programming, activating };

    void on_smp(const Smp& smp);

    void start_sweep();
    void advance();
    void finish_sweep(bool complete);

    void program();
    void set_up_node(const FoundNode& found);
    void set_arbitration(const FoundNode& found, std::uint32_t port, const link::VlTables& both);
    void set_routes(const FoundNode& found);
    Smp port_info_for(const FoundNode& found, std::uint32_t port) const;
    void activate();

    Network& m_network;
    const Plan& m_plan;
    std::uint32_t m_host;
    std::vector<bool> m_own_cables;
    Rerouter::Listener m_listener;
    Requests m_requests;
    Discovery m_discovery;
    Timer m_routing;

    Phase m_phase = Phase::idle;
    bool m_wants_sweep = false;
    Sweep m_sweep;
    std::uint64_t m_lost_before = 0;
    std::uint32_t m_failed_sweeps = 0;
    Routes m_routes;
    /// For each switch, the forwarding table that it has confirmed.
    std::vector<std::vector<PortIndex>> m_installed;
};

}  // namespace hcasim::fabric
