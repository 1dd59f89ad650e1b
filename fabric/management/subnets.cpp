#include "fabric/management/subnets.h"

#include <map>

#include "fabric/topology/lids.h"

namespace hcasim::fabric {
namespace {

/// For each plane with a cable to a host: a port of `sm.host` if that is there, or else its first.
std::map<std::uint32_t, std::uint32_t> managers_of(const Plan& plan,
                                                   const std::vector<std::uint32_t>& planes) {
    std::map<std::uint32_t, std::uint32_t> managers;
    for (const std::uint32_t host : plan.topology.ports_of(plan.parameters.sm.host)) {
        managers.try_emplace(planes[host], host);
    }
    for (std::uint32_t host = 0; host < planes.size(); ++host) {
        if (plan.cable_of_host(host) != kNone) {
            managers.try_emplace(planes[host], host);
        }
    }
    return managers;
}

}  // namespace

Subnets::Subnets(Network& network, Listener listener)
    : m_network(network), m_plan(network.plan()), m_listener(std::move(listener)) {
    const Topology& topology = m_plan.topology;
    const Graph graph(topology, std::vector(topology.cables.size(), true));
    const std::vector<std::uint32_t> planes = graph.planes();
    const std::vector<std::uint32_t> islands = graph.islands();
    const std::map<std::uint32_t, std::uint32_t> managers = managers_of(m_plan, planes);
    const auto manager_of = [&](CableEnd node) {
        const auto found = managers.find((node.is_host() ? planes : islands)[node.node]);
        return found == managers.end() ? m_plan.parameters.sm.host : found->second;
    };

    const bool brings_up = m_plan.parameters.sm.bring_up;
    for (std::uint32_t index = 0; index < lids_needed(topology); ++index) {
        const std::uint32_t hosts = topology.host_count();
        const CableEnd node =
            index < hosts ? CableEnd::host(index) : CableEnd::at(index - hosts, 0);
        m_agents.emplace_back(network, node, brings_up ? 0 : lid_of(topology, node),
                              brings_up ? 0 : lid_of_host(manager_of(node)));
    }
    for (const CableEnd end : network.all_ports()) {
        if (link::Port& port = *network.port_at(end); brings_up && port.active()) {
            port.set_state(link::PortState::initialize);
        }
    }
    for (const auto& [plane, host] : managers) {
        std::vector<bool> own_cables;
        for (const Cable& cable : topology.cables) {
            own_cables.push_back(cable.is_used() && manager_of(cable.first) == host);
        }
        m_managers.emplace_back(network, host, m_agents[host], std::move(own_cables),
                                std::bind_front(&Subnets::on_sweep, this, host));
        if (brings_up) {
            m_bringing_up.insert(host);
        }
    }
    m_report_change = network.calendar().event<&Subnets::report_change>(this);
}

Agent& Subnets::agent_of(CableEnd node) {
    return m_agents[lid_of(m_plan.topology, node) - 1];
}

void Subnets::on_change(const std::vector<CableEnd>& ends, const std::vector<bool>& /*up*/) {
    Calendar& calendar = m_network.calendar();
    for (const CableEnd end : ends) {
        calendar.schedule(calendar.now() + m_plan.parameters.detection_delay, m_report_change,
                          &agent_of(end));
    }
}

void Subnets::report_change(Agent* agent) {
    agent->on_port_change();
}

void Subnets::on_switch_failed(std::uint32_t node) {
    agent_of(CableEnd::at(node, 0)).forget();
}

void Subnets::on_sweep(std::uint32_t manager, const Sweep& sweep) {
    if (m_bringing_up.empty()) {
        m_listener(sweep);
        return;
    }
    m_bringing_up.erase(manager);
    m_bring_up_smps += sweep.smps;
    if (m_bringing_up.empty()) {
        m_listener({sweep.started, sweep.finished, m_bring_up_smps, sweep.engine});
    }
}

}  // namespace hcasim::fabric
