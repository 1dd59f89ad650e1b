#pragma once

#include <map>
#include <set>

#include "fabric/failures/event_rule.h"
#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// The start or the end of an EventRule, with its names resolved to cables and nodes.
struct Change {
    EventRule rule;
    /// Whether this change undoes the rule, at the rule's `until`.
    bool undoes = false;
    std::vector<std::uint32_t> cables;
    /// The switch, if the rule names a whole one, or else kNone.
    std::uint32_t node = kNone;

    /// The host that a `stall` rule names, or else kNone.
    std::uint32_t stalled = kNone;

    /// Which time this is of a rule that recurs, from 1. Otherwise 0.
    std::uint32_t recurrence = 0;

    std::optional<Time> time() const { return undoes ? rule.until : rule.at; }
    bool alters_routes() const {
        return rule.action == EventRule::Action::down || rule.action == EventRule::Action::up;
    }
    bool takes_down() const { return rule.action == EventRule::Action::down && !undoes; }
    std::string text() const { return (undoes ? "the end of " : "") + rule.text; }
};

/// Turns rules into changes in order of time, those without a time first. Throws InputError.
std::vector<Change> resolve_changes(const std::vector<EventRule>& rules, const Topology& topology,
                                    std::uint64_t seed);

/// Which cables and switches have failed. A cable works if it and both of its ends do.
class Damage {
public:
    explicit Damage(const Topology& topology) : m_topology(topology) {}

    void apply(const Change& change);
    /// Whether each cable works, by its index in the topology.
    std::vector<bool> cables_up() const;
    bool is_stalled(std::uint32_t host) const { return m_stalled_hosts.contains(host); }

private:
    const Topology& m_topology;
    /// The texts of the rules that hold something down. Each `until` ends only its own rule.
    using Causes = std::map<std::uint32_t, std::multiset<std::string>>;

    static void note(Causes& causes, std::uint32_t which, const Change& change);

    Causes m_cut_cables;
    Causes m_dead_switches;
    Causes m_stalled_hosts;
};

}  // namespace hcasim::fabric
