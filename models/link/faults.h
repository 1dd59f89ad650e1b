#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "models/base/calendar/timer.h"
#include "models/base/counters.h"
#include "models/base/random.h"
#include "models/link/fault_rule.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::link {

struct FaultParameters {
    double loss = 0;
    double burst = 1;
    std::vector<FaultRule> rules;
    /// What `rules` were parsed from, for printing the configuration.
    std::string rules_text = "none";

    void declare(ParameterTable& table);
    /// Throws InputError.
    void validate() const;
};

struct FaultCounters {
    std::uint64_t injected_drops = 0;
    std::uint64_t injected_faults = 0;

    static constexpr auto fields() {
        using C = FaultCounters;
        return std::to_array<Counter<C>>({
            {"injected_drops", &C::injected_drops, "Packets dropped by --loss or by a fault rule"},
            {"injected_faults", &C::injected_faults,
             "Packets duplicated, delayed, reordered or corrupted by a rule"},
        });
    }
};

/// Decides the fate of each packet that reaches one end port, on its last cable. A packet holds the
/// port's receive buffer until it is handed on, so its credits are always returned.
class FaultInjector : Pinned {
public:
    struct Exits {
        Callback<wire::Packet*> deliver;
        Callback<wire::Packet*> discard;
    };

    FaultInjector(Calendar& calendar, wire::PacketPool& pool, const FaultParameters& parameters,
                  Random random, Exits exits);

    /// The first rule that picks a packet decides. Each counts its own matches.
    void add(const FaultRule& rule);

    void pass(wire::Packet* packet) {
        if (m_active) {
            examine(packet);
        } else {
            m_exits.deliver(packet);
        }
    }

    const FaultCounters& counters() const { return m_counters; }

private:
    struct Counted {
        FaultRule rule;
        std::uint64_t matches = 0;
    };

    void examine(wire::Packet* packet);
    bool lost_at_random();
    const FaultRule* rule_for(const wire::Packet& packet);
    void harm(wire::Packet* packet, const FaultRule& rule);
    void deliver(wire::Packet* packet);
    void deliver_overtaken();

    bool m_active;
    Exits m_exits;
    bool m_in_burst = false;
    const FaultParameters& m_parameters;
    Random m_random;
    std::vector<Counted> m_rules;
    wire::Packet* m_overtaken = nullptr;
    FaultCounters m_counters;
    Calendar& m_calendar;
    wire::PacketPool& m_pool;
    Event m_deliver;
    Timer m_overtaking;
};

}  // namespace hcasim::link
