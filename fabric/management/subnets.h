#pragma once

#include "fabric/management/subnet_manager.h"

namespace hcasim::fabric {

/// InfiniBand's management: an agent in every node, and a manager in each subnet. Planes that no
/// cable joins are separate subnets.
class Subnets final : public Rerouter, Pinned {
public:
    /// With `sm.bring_up`, the first sweeps start when the calendar next runs, and the listener
    /// hears of them as one. Otherwise the network must have been configured already.
    Subnets(Network& network, Listener listener);

    void on_change(const std::vector<CableEnd>& ends, const std::vector<bool>& up) override;
    void on_switch_failed(std::uint32_t node) override;

private:
    Agent& agent_of(CableEnd node);
    void report_change(Agent* agent);
    void on_sweep(std::uint32_t manager, const Sweep& sweep);

    Network& m_network;
    const Plan& m_plan;
    Listener m_listener;
    /// The hosts' agents, followed by the switches'.
    std::deque<Agent> m_agents;
    std::deque<SubnetManager> m_managers;
    Event m_report_change;
    /// The hosts of the managers that have yet to bring their subnets up.
    std::set<std::uint32_t> m_bringing_up;
    std::uint64_t m_bring_up_smps = 0;
};

}  // namespace hcasim::fabric
