#pragma once

#include "fabric/management/discovery.h"
#include "fabric/management/rerouter.h"

namespace hcasim::fabric {

/// A subnet manager on one host, and an agent in every node. Each sweep discovers the whole subnet,
/// routes it, sets what has to change, and activates new links.
class SubnetManager final : public Rerouter, Pinned {
public:
    /// With `sm.bring_up`, the first sweep starts when the calendar next runs. Otherwise the
    /// network must have been configured already.
    SubnetManager(Network& network, Listener listener);

    void on_change(const std::vector<CableEnd>& ends, const std::vector<bool>& up) override;
    void on_switch_failed(std::uint32_t node) override;

private:
    enum class Phase : std::uint8_t { idle, discovering, routing, programming, activating };

    static std::deque<Agent> make_agents(Network& network);
    Agent& agent_of(CableEnd node);
    void report_change(Agent* agent);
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
    Listener m_listener;
    /// The hosts' agents, followed by the switches'.
    std::deque<Agent> m_agents;
    Requests m_requests;
    Discovery m_discovery;
    Event m_report_change;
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
