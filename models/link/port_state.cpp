// The parts of Port that an ordinary packet never meets: failures, errors, management and reports.

#include <bit>

#include "models/link/port.h"

namespace hcasim::link {

void Port::set_state(PortState state) {
    m_counters.link_downed += state == PortState::down && m_state != state ? 1 : 0;
    m_state = state;
    m_active = state == PortState::active;
    while (!m_active && m_backlogged != 0) {
        discard(dequeue(std::countr_zero(m_backlogged)));
    }
    while (state == PortState::down && !m_management.empty()) {
        m_pool.release(m_management.take());
        m_has_management = false;
    }
}

void Port::set_rate(Rate rate) {
    const double lost = m_parameters.framing.is_ethernet() ? 0 : m_parameters.credit_overhead;
    const auto bits = static_cast<double>(rate.bits_per_second());
    m_rate = Rate{rate.bits_per_second() - static_cast<std::uint64_t>(bits * lost)};
}

void Port::set_errors(ErrorRate errors, Random random) {
    m_errors = errors;
    m_has_errors = errors.any();
    m_error_draws = random;
}

void Port::set_arbitration(const VlTables& tables, bool exact) {
    m_arbiter = std::make_unique<VlArbiter>(tables, exact);
    m_has_arbiter = true;
    if (m_stood_in) {
        m_stand_in->set_arbitration(tables, exact);
    }
}

void Port::discard(wire::Packet* packet) {
    const wire::Receipt receipt = packet->receipt;
    ++m_counters.port_xmit_discards;
    m_pool.release(packet);
    m_owner.on_sent(receipt);
}

bool Port::is_lost(const wire::Packet& packet) {
    if (m_active && !m_error_draws.chance(m_errors.chance_for(packet.frame_bytes()))) {
        return false;
    }
    ++(m_active ? m_counters.port_rcv_errors : m_counters.port_xmit_discards);
    return true;
}

// VL15

void Port::send_management(wire::Packet* packet) {
    if (m_state == PortState::down) {
        m_pool.release(packet);
        return;
    }
    m_management.push(packet);
    m_has_management = true;
    transmit();
}

void Port::transmit_management() {
    wire::Packet* packet = m_management.take();
    m_has_management = !m_management.empty();
    ++m_counters.vl15_packets;
    launch(packet, {});
}

void Port::on_management_arrival(wire::Packet* packet) {
    if (m_state == PortState::down || m_agent == nullptr) {
        m_pool.release(packet);
        return;
    }
    show_received(*packet);
    m_agent->on_smp(m_number, packet);
}

// What others ask of it

bool Port::has_credits_for(const wire::Packet& packet) const {
    return m_lanes.lanes[packet.lane()].credits.can_send(packet.frame_bytes());
}

std::optional<std::string> Port::blockage() const {
    if (m_blocked_since == Time::never()) {
        return std::nullopt;
    }
    const int first = std::countr_zero(m_backlogged);
    const std::string lane = std::to_string(first);
    if (m_arbiter && (m_arbiter->served() & lane_bit(first)) == 0) {
        return "gives no weight to VL " + lane;
    }
    return has_credits() ? "has no credits on VL " + lane : "is paused on priority " + lane;
}

std::vector<wire::Receipt> Port::stuck_packets(std::uint8_t lane) const {
    std::vector<wire::Receipt> stuck;
    const wire::Packet* packet =
        m_blocked_since == Time::never() ? nullptr : m_lanes.lanes[lane].normal.first();
    for (; packet != nullptr; packet = packet->next) {
        stuck.push_back(packet->receipt);
    }
    return stuck;
}

}  // namespace hcasim::link
