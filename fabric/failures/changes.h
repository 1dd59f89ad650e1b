#pragma once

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
    explicit Damage(const Topology& topology);

    void apply(const Change& change);
    /// By cable.
    std::vector<bool> cables_up() const;

private:
    const Topology& m_topology;
    std::vector<bool> m_cut;
    std::vector<bool> m_dead;
};

}  // namespace hcasim::fabric
