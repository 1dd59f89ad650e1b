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

Damage::Damage(const Topology& topology)
    : m_topology(topology), m_cut(topology.cables.size()), m_dead(topology.switch_count()) {}

void Damage::apply(const Change& change) {
    if (!change.alters_routes()) {
        return;
    }
    if (change.node != kNone) {
        m_dead[change.node] = change.takes_down();
        return;
    }
    for (const std::uint32_t cable : change.cables) {
        m_cut[cable] = change.takes_down();
    }
}

std::vector<bool> Damage::cables_up() const {
    const auto is_dead = [this](CableEnd end) {
        return end.is_switch() && m_dead[end.node];
    };
    std::vector<bool> up(m_cut.size());
    for (std::size_t index = 0; index < up.size(); ++index) {
        const Cable& cable = m_topology.cables[index];
        up[index] = !m_cut[index] && !is_dead(cable.first) && !is_dead(cable.second);
    }
    return up;
}

}  // namespace hcasim::fabric
