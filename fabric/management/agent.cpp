#include "fabric/management/agent.h"

namespace hcasim::fabric {
namespace {

/// A real switch never gives up, but a run must be able to end.
constexpr std::uint32_t kMostTraps = 8;

link::VlTables arbitration_of(const link::Port& port) {
    return port.arbiter() != nullptr ? port.arbiter()->tables() : link::VlTables{};
}

}  // namespace

Agent::Agent(Network& network, CableEnd node, std::uint32_t lid, std::uint32_t manager_lid)
    : m_network(network),
      m_node(node),
      m_switch(node.is_switch() ? &network.switch_at(node.node) : nullptr),
      m_lid(lid),
      m_manager_lid(manager_lid),
      m_serve(network.calendar().event<&Agent::serve>(this)),
      m_trap_timer(network.calendar(), Callback<>::to<&Agent::send_trap>(this)) {
    for (std::uint32_t number = 1; number <= ports(); ++number) {
        port(number).set_agent(*this);
    }
}

link::Port& Agent::port(std::uint32_t number) const {
    return *m_network.port_at({m_node.kind, m_node.node, number - 1});
}

void Agent::forget() {
    m_lid = 0;
    m_manager_lid = 0;
    m_switch->forwarding() = {};
}

// Directed routes

void Agent::submit(const Smp& request) {
    wire::Packet* packet = m_network.pool().acquire();
    pass_on(request, packet);
}

void Agent::on_smp(std::uint32_t input, wire::Packet* packet) {
    Smp smp = Smp::in(*packet);
    const std::uint32_t hop = smp.get32(Smp::kHopPointer);
    if (smp.method() == Smp::Method::trap) {
        route_trap(packet);
    } else if (smp.get(Smp::kReturning) != 0) {
        pass_on(smp.set(Smp::kHopPointer, hop - 1), packet);
    } else {
        pass_on(smp.set(Smp::kReturnPath.at(hop), input + 1), packet);
    }
}

/// The hop pointer is the number of cables between the manager and this node.
void Agent::pass_on(Smp smp, wire::Packet* packet) {
    const std::uint32_t hop = smp.get32(Smp::kHopPointer);
    const bool returns = smp.get(Smp::kReturning) != 0;
    if (returns && hop == 0) {
        m_network.pool().release(packet);
        m_manager(smp);
    } else if (returns) {
        smp.put_into(*packet);
        send(smp.get32(Smp::kReturnPath.at(hop)), packet);
    } else if (hop < smp.get(Smp::kHopCount)) {
        smp.set(Smp::kHopPointer, hop + 1).put_into(*packet);
        send(smp.get32(Smp::kInitialPath.at(hop + 1)), packet);
    } else {
        Calendar& calendar = m_network.calendar();
        smp.put_into(*packet);
        m_busy_until =
            std::max(m_busy_until, calendar.now()) + m_network.plan().parameters.sm.agent_time;
        calendar.schedule(m_busy_until, m_serve, packet);
    }
}

void Agent::send(std::uint32_t number, wire::Packet* packet) {
    port(number).send_management(packet);
}

// Traps

void Agent::on_port_change() {
    m_port_state_change = true;
    m_traps_left = kMostTraps;
    m_trap_timer.set(m_network.calendar().now());
}

/// A manager that has not been here yet will find it anyway.
void Agent::on_link_trained() {
    if (m_has_served) {
        on_port_change();
    }
}

void Agent::send_trap() {
    if (m_switch == nullptr) {
        // An adapter tells only a manager that runs on it.
        m_manager(Smp::link_state_trap(m_lid));
        return;
    }
    if (!m_port_state_change || m_manager_lid == 0 || m_traps_left == 0) {
        return;
    }
    --m_traps_left;
    wire::Packet* packet = m_network.pool().acquire();
    Smp::link_state_trap(m_lid).put_into(*packet);
    packet->source = m_lid - 1;
    packet->destination = m_manager_lid - 1;
    route_trap(packet);
    m_trap_timer.set(m_network.calendar().now() + m_network.plan().parameters.sm.timeout);
}

/// By the forwarding tables, so it is lost if its way leads through the failure.
void Agent::route_trap(wire::Packet* packet) {
    if (m_switch == nullptr) {
        m_manager(Smp::in(*packet));
    } else if (const std::vector<PortIndex>& table = m_switch->forwarding().ports;
               packet->destination < table.size() && table[packet->destination] != kNoPort) {
        send(table[packet->destination] + 1, packet);
        return;
    }
    m_network.pool().release(packet);
}

// Attributes

void Agent::serve(wire::Packet* packet) {
    m_has_served = true;
    Smp smp = Smp::in(*packet);
    switch (smp.attribute()) {
    case Smp::Attribute::node_info:
        fill_node_info(smp);
        break;
    case Smp::Attribute::switch_info:
        serve_switch_info(smp);
        break;
    case Smp::Attribute::port_info:
        serve_port_info(smp);
        break;
    case Smp::Attribute::pkey_table:
        set_pkeys(smp);
        break;
    case Smp::Attribute::sl_to_vl_table:
        set_sl_to_vl(smp);
        break;
    case Smp::Attribute::vl_arbitration_table:
        set_arbitration(smp);
        break;
    default:
        set_forwarding(smp);
    }
    smp.set(Smp::kMethod, static_cast<std::uint8_t>(Smp::Method::response)).set(Smp::kReturning, 1);
    pass_on(smp, packet);
}

void Agent::fill_node_info(Smp& smp) const {
    const Topology& topology = m_network.plan().topology;
    const bool is_switch = m_switch != nullptr;
    const std::uint64_t guid =
        is_switch ? topology.switches[m_node.node].guid : topology.hosts[m_node.node].guid;
    const std::uint32_t hops = smp.get32(Smp::kHopCount);
    smp.set(node_info::kVersions, 0x0101)
        .set(node_info::kNodeType, is_switch ? 2 : 1)
        .set(node_info::kNumPorts, ports())
        .set(node_info::kNodeGuid, is_switch ? guid : guid - 1)
        .set(node_info::kPortGuid, guid)
        .set(node_info::kLocalPortNum, hops == 0 ? 1 : smp.get(Smp::kReturnPath.at(hops)));
}

void Agent::serve_switch_info(Smp& smp) {
    if (smp.get(switch_info::kPortStateChange) != 0) {
        m_port_state_change = false;
    }
    smp.set(switch_info::kPortStateChange, m_port_state_change ? 1 : 0);
}

void Agent::serve_port_info(Smp& smp) {
    const bool sets = smp.method() == Smp::Method::set;
    const std::uint32_t number = smp.get32(Smp::kModifier);
    if (sets && smp.get(port_info::kLid) != 0) {
        m_lid = smp.get32(port_info::kLid);
        m_manager_lid = smp.get32(port_info::kMasterSmLid);
    }
    smp.set(port_info::kLid, m_lid).set(port_info::kMasterSmLid, m_manager_lid);
    // A switch's port 0 is its own.
    if (number == 0) {
        return;
    }
    link::Port& own = port(number);
    if (sets && own.arbiter() != nullptr) {
        link::VlTables tables = arbitration_of(own);
        tables.high_limit = static_cast<std::uint8_t>(smp.get(port_info::kVlHighLimit));
        own.set_arbitration(tables, m_network.plan().parameters.qos.exact_weights);
    }
    const bool activates =
        smp.get(port_info::kPortState) == static_cast<unsigned>(link::PortState::active);
    if (sets && activates && own.state() == link::PortState::initialize) {
        own.set_state(link::PortState::active);
    }
    smp.set(port_info::kPortState, static_cast<unsigned>(own.state()));
}

void Agent::set_pkeys(const Smp& smp) {
    std::vector<std::uint16_t>& pkeys = port(1).tables().pkeys;
    pkeys.resize(smp.get(Smp::kModifier) * tables::kPkeysInBlock);
    for (unsigned index = 0; index < tables::kPkeysInBlock; ++index) {
        if (const std::uint64_t pkey = smp.get(tables::kPkey.at(index))) {
            pkeys.push_back(static_cast<std::uint16_t>(pkey));
        }
    }
}

void Agent::set_sl_to_vl(const Smp& smp) {
    link::SlToVl& table = m_switch != nullptr ? m_switch->sl_to_vl() : port(1).tables().sl_to_vl;
    for (unsigned level = 0; level < table.size(); ++level) {
        table.at(level) = static_cast<std::uint8_t>(smp.get(tables::kVl.at(level)));
    }
}

void Agent::set_arbitration(const Smp& smp) {
    const std::uint32_t block = smp.get32(Smp::kModifier) >> 16;
    link::Port& own = port(smp.get32(Smp::kModifier) & 0xFFFF);
    link::VlTables both = arbitration_of(own);
    std::vector<link::VlWeight>& table = block >= tables::kFirstHighBlock ? both.high : both.low;
    table.resize((block - 1) % 2 * tables::kWeightsInBlock);
    for (unsigned index = 0; index < tables::kWeightsInBlock; ++index) {
        const std::uint64_t entry = smp.get(tables::kVlWeight.at(index));
        table.push_back({static_cast<std::uint8_t>(entry >> 8), static_cast<std::uint8_t>(entry)});
    }
    own.set_arbitration(both, m_network.plan().parameters.qos.exact_weights);
}

void Agent::set_forwarding(const Smp& smp) {
    std::vector<PortIndex>& table = m_switch->forwarding().ports;
    table.resize(m_network.plan().topology.host_count(), kNoPort);
    for (unsigned index = 0; index < tables::kLidsInBlock; ++index) {
        const std::uint32_t host = smp.get32(Smp::kModifier) * tables::kLidsInBlock + index - 1;
        const std::uint32_t number = smp.get32(tables::kPort.at(index));
        if (host < table.size()) {
            table[host] = number == tables::kNoRoute ? kNoPort : static_cast<PortIndex>(number - 1);
        }
    }
}

}  // namespace hcasim::fabric
