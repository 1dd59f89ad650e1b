#include "fabric/failures/changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::fabric {
namespace {

bool covers(CableEnd named, CableEnd end) {
    return named.kind == end.kind && named.node == end.node &&
           (named.port == kNone || named.port == end.port);
}

Change resolve(const EventRule& rule, const Topology& topology) {
    const CableEnd first = topology.find(rule.names.front());
    const bool is_pair = rule.names.size() == 2;
    const CableEnd second = topology.find(rule.names.back());
    Change change{rule};
    if (rule.action == EventRule::Action::stall) {
        if (is_pair || !first.is_host()) {
            throw InputError("only a host can stall");
        }
        change.stalled = first.node;
    }
    change.node = !is_pair && first.is_switch() && first.port == kNone ? first.node : kNone;
    for (std::uint32_t index = 0; index < topology.cables.size(); ++index) {
        const Cable& cable = topology.cables[index];
        const auto fits = [&](CableEnd near, CableEnd far) {
            return covers(first, near) && (!is_pair || covers(second, far));
        };
        if (cable.is_used() &&
            (fits(cable.first, cable.second) || fits(cable.second, cable.first))) {
            change.cables.push_back(index);
        }
    }
    if (change.cables.empty()) {
        throw InputError(fmt::format("{} has no cable{}", topology.name_of(first),
                                     is_pair ? " to " + topology.name_of(second) : " in use"));
    }
    return change;
}

}  // namespace

std::vector<Change> resolve_changes(const std::vector<EventRule>& rules, const Topology& topology) {
    std::vector<Change> changes;
    for (const EventRule& rule : rules) {
        try {
            changes.push_back(resolve(rule, topology));
        } catch (const InputError& error) {
            throw error.at("fabric.events: " + quote(rule.text));
        }
        if (rule.until) {
            Change undoing = changes.back();
            undoing.undoes = true;
            changes.push_back(undoing);
        }
    }
    std::ranges::stable_sort(changes, {}, &Change::time);
    return changes;
}

void Damage::note(Causes& causes, std::uint32_t which, const Change& change) {
    std::multiset<std::string>& rules = causes[which];
    if (change.rule.action == EventRule::Action::up) {
        rules.clear();
    } else if (change.undoes) {
        rules.extract(change.rule.text);
    } else {
        rules.insert(change.rule.text);
    }
    if (rules.empty()) {
        causes.erase(which);
    }
}

void Damage::apply(const Change& change) {
    if (change.stalled != kNone) {
        note(m_stalled_hosts, change.stalled, change);
    } else if (change.alters_routes() && change.node != kNone) {
        note(m_dead_switches, change.node, change);
    } else if (change.alters_routes()) {
        for (const std::uint32_t cable : change.cables) {
            note(m_cut_cables, cable, change);
        }
    }
}

std::vector<bool> Damage::cables_up() const {
    const auto is_dead = [this](CableEnd end) {
        return end.is_switch() && m_dead_switches.contains(end.node);
    };
    std::vector<bool> up(m_topology.cables.size());
    for (std::uint32_t index = 0; index < up.size(); ++index) {
        const Cable& cable = m_topology.cables[index];
        up[index] =
            !m_cut_cables.contains(index) && !is_dead(cable.first) && !is_dead(cable.second);
    }
    return up;
}

}  // namespace hcasim::fabric
