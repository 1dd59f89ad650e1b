#pragma once

#include "fabric/management/smp.h"
#include "fabric/network/network.h"

namespace hcasim::fabric {

/// The subnet management agent (SMA) of one adapter or switch. It forwards SMPs, answers those that
/// are addressed to its node one at a time, and reports changes of its ports' state.
class Agent final : link::ManagementAgent, Pinned {
public:
    /// The LIDs are 0 for a node that no subnet manager has configured yet.
    Agent(Network& network, CableEnd node, std::uint32_t lid, std::uint32_t manager_lid);

    /// Sets the receiver of responses and traps. Only for the agent on the subnet manager's host.
    void attach(Callback<const Smp&> manager) { m_manager = manager; }
    /// Sends a request from the subnet manager that runs on this host.
    void submit(const Smp& request);

    void on_port_change();
    /// Clears a switch's LID and forwarding tables, as a loss of power does.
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
    /// The port with this number, counted from 1.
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
