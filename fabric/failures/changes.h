#pragma once

#include <map>
#include <set>

#include "fabric/failures/event_rule.h"
#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// An EventRule, or its undoing, with its names looked up.
struct Change {
    EventRule rule;
    /// This is the rule's `until`.
    bool undoes = false;
    std::vector<std::uint32_t> cables;
    /// If the rule names a whole switch.
    std::uint32_t node = kNone;

    /// The host of a stall.
    std::uint32_t stalled = kNone;

    std::optional<Time> time() const { return undoes ? rule.until : rule.at; }
    bool alters_routes() const {
        return rule.action == EventRule::Action::down || rule.action == EventRule::Action::up;
    }
    bool takes_down() const { return rule.action == EventRule::Action::down && !undoes; }
    std::string text() const { return (undoes ? "the end of " : "") + rule.text; }
};

/// In order of time, after those that have none. Throws InputError.
std::vector<Change> resolve_changes(const std::vector<EventRule>& rules, const Topology& topology);

/// Which cables and switches have failed. A cable works if it and both of its ends do.
class Damage {
public:
    explicit Damage(const Topology& topology) : m_topology(topology) {}

    void apply(const Change& change);
    /// By cable.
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
