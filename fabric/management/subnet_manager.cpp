#include "fabric/management/subnet_manager.h"

#include <fmt/format.h>

#include "fabric/topology/lids.h"

namespace hcasim::fabric {
namespace {

/// More in a row mean that its timeout is too short for any to succeed.
constexpr std::uint32_t kMostFailedSweeps = 100;

Smp setting(Smp::Attribute attribute, std::uint32_t modifier, const FoundNode& found) {
    return Smp::directed(Smp::Method::set, attribute, modifier, found.path);
}

}  // namespace

SubnetManager::SubnetManager(Network& network, std::uint32_t host, Agent& agent,
                             std::vector<bool> own_cables, Rerouter::Listener listener)
    : m_network(network),
      m_plan(network.plan()),
      m_host(host),
      m_own_cables(std::move(own_cables)),
      m_listener(std::move(listener)),
      m_requests(network.calendar(), m_plan.parameters.sm, agent,
                 Callback<>::to<&SubnetManager::advance>(this)),
      m_discovery(m_plan.topology, m_requests),
      m_routing(network.calendar(), Callback<>::to<&SubnetManager::advance>(this)),
      m_installed(m_plan.topology.switch_count()) {
    agent.attach(Callback<const Smp&>::to<&SubnetManager::on_smp>(this));
    if (m_plan.parameters.sm.bring_up) {
        start_sweep();
        return;
    }
    for (std::uint32_t node = 0; node < m_installed.size(); ++node) {
        m_installed[node] = m_plan.routes().tables[node].ports;
    }
}

void SubnetManager::on_smp(const Smp& smp) {
    if (smp.method() != Smp::Method::trap) {
        m_requests.on_response(smp);
    } else if (m_phase == Phase::idle) {
        start_sweep();
    } else {
        m_wants_sweep = true;
    }
}

// The phases of a sweep

void SubnetManager::start_sweep() {
    m_phase = Phase::discovering;
    m_wants_sweep = false;
    m_sweep = {.started = m_network.calendar().now(), .smps = m_requests.sent()};
    m_lost_before = m_requests.lost();
    m_discovery.start();
}

void SubnetManager::advance() {
    if (m_requests.lost() != m_lost_before) {
        finish_sweep(false);
    } else if (m_phase == Phase::discovering) {
        m_phase = Phase::routing;
        const auto switches = std::ranges::count_if(
            m_discovery.nodes(), [](const FoundNode& found) { return found.node.is_switch(); });
        const auto entries = switches * std::ssize(m_discovery.nodes());
        m_routing.set(m_network.calendar().now() + m_plan.parameters.sm.route_time * entries);
    } else if (m_phase == Phase::activating) {
        finish_sweep(true);
    } else {
        m_phase == Phase::routing ? program() : activate();
        if (m_requests.empty()) {
            advance();
        }
    }
}

void SubnetManager::finish_sweep(bool complete) {
    m_phase = Phase::idle;
    m_failed_sweeps = complete ? 0 : m_failed_sweeps + 1;
    if (m_failed_sweeps == kMostFailedSweeps) {
        throw SimulationError(
            fmt::format("the subnet manager gave up {} sweeps in a row: sm.timeout is too short",
                        kMostFailedSweeps));
    }
    if (complete) {
        m_sweep.finished = m_network.calendar().now();
        m_sweep.smps = m_requests.sent() - m_sweep.smps;
        m_sweep.engine = m_routes.engine;
        m_listener(m_sweep);
    }
    if (!complete || m_wants_sweep) {
        start_sweep();
    }
}

void SubnetManager::program() {
    m_phase = Phase::programming;
    std::vector<bool> found = m_discovery.cables();
    for (std::size_t cable = 0; cable < found.size(); ++cable) {
        found[cable] = m_own_cables[cable] ? found[cable] : m_plan.up[cable];
    }
    // So tables that were read from a file hold for as long as the cables are as they were.
    m_routes = found == m_plan.up ? m_plan.routes() : m_plan.reroute(found);
    for (const FoundNode& node : m_discovery.nodes()) {
        if (!node.has_lid) {
            set_up_node(node);
        }
        if (node.node.is_switch()) {
            set_routes(node);
        }
    }
}

/// The LID comes last, so a node that has one has all the rest.
void SubnetManager::set_up_node(const FoundNode& found) {
    const bool is_switch = found.node.is_switch();
    const QosParameters& qos = m_plan.parameters.qos;
    Smp levels = setting(Smp::Attribute::sl_to_vl_table, is_switch ? tables::kAllPorts : 0, found);
    const link::SlToVl lanes = qos.sl_to_vl(is_switch, m_plan.link.lanes);
    for (unsigned level = 0; level < lanes.size(); ++level) {
        levels.set(tables::kVl.at(level), lanes.at(level));
    }
    m_requests.add(levels);

    const std::uint32_t ports = is_switch ? m_plan.topology.switches[found.node.node].ports : 1;
    if (const auto both = qos.arbitration(is_switch, m_plan.link.lanes)) {
        for (std::uint32_t port = 1; port <= ports; ++port) {
            set_arbitration(found, port, *both);
        }
    }
    if (is_switch) {
        m_installed[found.node.node].clear();
    } else {
        const std::vector<std::uint16_t> pkeys = m_plan.tables_of_host(found.node.node).pkeys;
        for (std::uint32_t first = 0; first < pkeys.size(); first += tables::kPkeysInBlock) {
            Smp block = setting(Smp::Attribute::pkey_table, first / tables::kPkeysInBlock, found);
            for (unsigned index = 0; index < tables::kPkeysInBlock && first + index < pkeys.size();
                 ++index) {
                block.set(tables::kPkey.at(index), pkeys[first + index]);
            }
            m_requests.add(block);
        }
    }
    m_requests.add(port_info_for(found, is_switch ? 0 : 1)
                       .set(port_info::kLid, lid_of(m_plan.topology, found.node))
                       .set(port_info::kMasterSmLid, lid_of_host(m_host)));
}

void SubnetManager::set_arbitration(const FoundNode& found, std::uint32_t port,
                                    const link::VlTables& both) {
    for (const auto& [table, first_block] : {std::pair{&both.low, tables::kFirstLowBlock},
                                             std::pair{&both.high, tables::kFirstHighBlock}}) {
        for (std::uint32_t first = 0; first < table->size(); first += tables::kWeightsInBlock) {
            const std::uint32_t number = first_block + first / tables::kWeightsInBlock;
            Smp block = setting(Smp::Attribute::vl_arbitration_table, number << 16 | port, found);
            for (unsigned index = 0;
                 index < tables::kWeightsInBlock && first + index < table->size(); ++index) {
                const link::VlWeight entry = (*table)[first + index];
                block.set(tables::kVlWeight.at(index), entry.vl << 8 | entry.weight);
            }
            m_requests.add(block);
        }
    }
}

Smp SubnetManager::port_info_for(const FoundNode& found, std::uint32_t port) const {
    const auto both = m_plan.parameters.qos.arbitration(found.node.is_switch(), m_plan.link.lanes);
    return setting(Smp::Attribute::port_info, port, found)
        .set(port_info::kVlHighLimit, both ? both->high_limit : 0);
}

/// Only the blocks that differ.
void SubnetManager::set_routes(const FoundNode& found) {
    const std::uint32_t node = found.node.node;
    const std::vector<PortIndex>& wanted = m_routes.tables[node].ports;
    std::vector<PortIndex>& installed = m_installed[node];
    for (std::uint32_t first = 0; first <= wanted.size(); first += tables::kLidsInBlock) {
        Smp block =
            setting(Smp::Attribute::linear_forwarding_table, first / tables::kLidsInBlock, found);
        bool differs = installed.empty();
        for (unsigned index = 0; index < tables::kLidsInBlock; ++index) {
            const std::uint32_t host = first + index - 1;
            const PortIndex port = host < wanted.size() ? wanted[host] : kNoPort;
            differs = differs || (host < wanted.size() && installed[host] != port);
            block.set(tables::kPort.at(index), port == kNoPort ? tables::kNoRoute : port + 1);
        }
        if (differs) {
            m_requests.add(block);
        }
    }
    // Until the switch has confirmed all of them, any may be the old or the new.
    installed.clear();
    // Port groups have only vendors' attributes. Here they take effect with this.
    const Smp top = setting(Smp::Attribute::switch_info, 0, found)
                        .set(switch_info::kLinearFdbTop, lids_needed(m_plan.topology));
    m_requests.add(top, [this, node](const Smp& /*response*/) {
        const Forwarding& table = m_routes.tables[node];
        m_installed[node] = table.ports;
        Switch& target = m_network.switch_at(node);
        target.forwarding().groups = table.groups;
        target.forwarding().group_of = table.group_of;
        target.set_layers(m_routes.layers);
    });
}

void SubnetManager::activate() {
    m_phase = Phase::activating;
    for (const unsigned state :
         {port_info::kArmed, static_cast<unsigned>(link::PortState::active)}) {
        for (const FoundNode& found : m_discovery.nodes()) {
            for (const std::uint8_t port : found.inactive_ports) {
                m_requests.add(port_info_for(found, port).set(port_info::kPortState, state));
            }
        }
    }
}

}  // namespace hcasim::fabric
