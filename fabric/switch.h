#pragma once

#include <memory>
#include <vector>

#include "fabric/plan.h"
#include "models/base/random.h"
#include "models/link/port.h"

namespace hcasim::fabric {

/// A cut-through switch. Packets queue at their output, and count against the buffer of their
/// input until their last byte has left; that buffer is what credits and PFC guard.
class Switch final : link::PortOwner, Pinned {
public:
    /// `leaf_of` gives each host's switch. It and the plan must outlive this.
    Switch(Calendar& calendar, wire::PacketPool& pool, const Plan& plan, std::uint32_t number,
           const std::vector<std::uint32_t>& leaf_of);

    link::Port& port(std::uint32_t number) { return *m_ports[number]; }
    const link::Port& port(std::uint32_t number) const { return *m_ports[number]; }
    std::uint32_t ports() const { return static_cast<std::uint32_t>(m_ports.size()); }

    void plug(std::uint32_t port, const Cable& cable) { m_cables[port] = &cable; }
    /// Null if the port has none.
    const Cable* cable(std::uint32_t port) const { return m_cables[port]; }

    /// Its tables, which count only if the plan needs tables.
    Forwarding& forwarding() { return m_forwarding; }
    void set_layered(bool layered) { m_layered = layered; }
    link::SlToVl& sl_to_vl() { return m_sl_to_vl; }

    /// The port, and the lane there, whose buffer a queued packet holds.
    static std::pair<std::uint32_t, std::uint8_t> input_of(const wire::Receipt& receipt) {
        return {receipt.note, receipt.flags};
    }

    /// Packets that it had no port for, or whose SL it drops.
    std::uint64_t unroutable() const { return m_unroutable; }
    std::uint64_t marked() const { return m_marked; }

private:
    enum class Choice : std::uint8_t { by_table, by_hash, by_queue, at_random };

    void on_received(std::uint32_t input, wire::Packet* packet) override;
    void on_sent(wire::Receipt receipt) override;
    void forward(wire::Packet* packet);
    std::uint32_t route(const wire::Packet& packet);
    std::uint32_t choose(std::span<const PortIndex> ports, const wire::Packet& packet);
    std::uint32_t least_loaded(std::span<const PortIndex> ports, const wire::Packet& packet);
    std::uint8_t lane_for(const wire::Packet& packet, std::uint32_t output) const;
    void mark(wire::Packet& packet, std::uint32_t output);

    std::vector<std::unique_ptr<link::Port>> m_ports;
    Calendar& m_calendar;
    TreeRule m_rule;
    link::SlToVl m_sl_to_vl;
    Choice m_choice = Choice::by_table;
    bool m_by_rule;
    bool m_layered = false;
    bool m_marks;
    std::uint32_t m_gap_bytes;
    std::uint32_t m_adaptive_step;
    std::uint64_t m_hash_seed;
    /// For the rule.
    std::vector<PortIndex> m_up_ports;
    Random m_random;

    Forwarding m_forwarding;
    const std::vector<std::uint32_t>& m_leaf_of;
    std::vector<const Cable*> m_cables;
    const Plan& m_plan;
    wire::PacketPool& m_pool;
    Event m_forward;
    std::uint64_t m_unroutable = 0;
    std::uint64_t m_marked = 0;
};

}  // namespace hcasim::fabric
