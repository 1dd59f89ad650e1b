#pragma once

#include "fabric/management/smp.h"
#include "fabric/network/network.h"

namespace hcasim::fabric {

/// The subnet management agent of one adapter or switch. It passes management packets on, answers
/// those that end here one at a time, and reports changes of its ports.
class Agent final : link::ManagementAgent, Pinned {
public:
    /// A `lid` of 0 is that of a node that no manager has set up.
    Agent(Network& network, CableEnd node, std::uint32_t lid);

    /// On the manager's host: where responses and traps go.
    void attach(Callback<const Smp&> manager) { m_manager = manager; }
    /// From that manager.
    void submit(const Smp& request);

    void on_port_change();
    /// As after a loss of power.
    void forget();

private:
    void on_smp(std::uint32_t input, wire::Packet* packet) override;
    void on_link_trained() override;
    void pass_on(Smp smp, wire::Packet* packet);
    void send(std::uint32_t number, wire::Packet* packet);
    void route_trap(wire::Packet* packet);
    void send_trap();

    void serve(wire::Packet* packet);
    void fill_node_info(Smp& smp) const;
    void serve_switch_info(Smp& smp);
    void serve_port_info(Smp& smp);
    void set_pkeys(const Smp& smp);
    void set_sl_to_vl(const Smp& smp);
    void set_arbitration(const Smp& smp);
    void set_forwarding(const Smp& smp);

    std::uint32_t ports() const { return m_switch == nullptr ? 1 : m_switch->ports(); }
    /// From 1.
    link::Port& port(std::uint32_t number) const;

    Network& m_network;
    CableEnd m_node;
    /// Null in an adapter.
    Switch* m_switch;
    std::uint32_t m_lid;
    std::uint32_t m_manager_lid;
    Callback<const Smp&> m_manager;
    Time m_busy_until;
    Event m_serve;
    bool m_has_served = false;
    bool m_port_state_change = false;
    std::uint32_t m_traps_left = 0;
    Timer m_trap_timer;
};

}  // namespace hcasim::fabric
