#include "fabric/failures/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/base/error.h"
#include "models/base/random.h"
#include "models/base/text.h"

namespace hcasim::fabric {
namespace {

bool covers(const std::vector<CableEnd>& all, CableEnd end) {
    return std::ranges::any_of(all, [end](CableEnd named) {
        return named.kind == end.kind && named.node == end.node &&
               (named.port == kNone || named.port == end.port);
    });
}

Change resolve(const EventRule& rule, const Topology& topology) {
    const std::vector<CableEnd> firsts = topology.find_all(rule.names.front());
    const std::vector<CableEnd> seconds = topology.find_all(rule.names.back());
    const CableEnd first = firsts.front();
    const bool is_pair = rule.names.size() == 2;
    Change change{rule};
    if (rule.action == EventRule::Action::stall) {
        if (is_pair || !first.is_host()) {
            throw InputError("only a host can stall");
        }
        change.stalled = topology.adapter_of(first.node);
    }
    change.node = !is_pair && first.is_switch() && first.port == kNone ? first.node : kNone;
    for (std::uint32_t index = 0; index < topology.cables.size(); ++index) {
        const Cable& cable = topology.cables[index];
        const auto fits = [&](CableEnd near, CableEnd far) {
            return covers(firsts, near) && (!is_pair || covers(seconds, far));
        };
        const CableEnd one = topology.owner_of(cable.first);
        const CableEnd other = topology.owner_of(cable.second);
        if (cable.is_used() && !cable.is_inner && (fits(one, other) || fits(other, one))) {
            change.cables.push_back(index);
        }
    }
    if (change.cables.empty()) {
        throw InputError(
            fmt::format("{} has no cable{}", topology.name_of(first),
                        is_pair ? " to " + topology.name_of(seconds.front()) : " in use"));
    }
    return change;
}

/// A random failure takes one cable: of those that are named, or of all of a kind.
Change resolve_candidates(const EventRule& rule, const Topology& topology) {
    const std::string name = rule.names.size() == 1 ? lower_case(rule.names.front()) : "";
    if (name != "cables" && name != "uplinks") {
        return {rule, false, resolve(rule, topology).cables};
    }
    Change change{rule};
    for (std::uint32_t index = 0; index < topology.cables.size(); ++index) {
        const Cable& cable = topology.cables[index];
        if (cable.is_used() && !cable.is_inner && (name == "cables" || cable.joins_switches())) {
            change.cables.push_back(index);
        }
    }
    if (change.cables.empty()) {
        throw InputError("no cable joins two switches");
    }
    return change;
}

std::vector<Change> recurrences_of(const EventRule& rule, const Topology& topology, Random random) {
    constexpr Time kLatest = Time::seconds(std::int64_t{30} * 86400);
    const Change model = rule.mtbf ? resolve_candidates(rule, topology) : resolve(rule, topology);
    const Time first = rule.at.value_or(Time{});
    std::vector<Change> changes;
    Time at = rule.every ? first - *rule.every : first;
    for (std::uint32_t number = 1;
         number <= rule.count.value_or(EventRule::kMostRecurrences) && at < kLatest; ++number) {
        Change change{rule, false, {}, model.node, model.stalled, number};
        change.rule.text = fmt::format("{}, time {}", rule.text, number);
        if (rule.every) {
            at += *rule.every;
            change.cables = model.cables;
        } else {
            at += Time::ps(std::llround(-std::log1p(-random.uniform()) *
                                        static_cast<double>(rule.mtbf->in_ps())));
            change.cables = {
                model.cables[random.below(static_cast<std::uint32_t>(model.cables.size()))]};
            change.rule.text +=
                ", at " + topology.name_of(topology.cables[change.cables.front()].first);
        }
        change.rule.at = at;
        change.rule.until = rule.until ? std::optional(at + (*rule.until - first)) : std::nullopt;
        changes.push_back(std::move(change));
    }
    return changes;
}

}  // namespace

std::vector<Change> resolve_changes(const std::vector<EventRule>& rules, const Topology& topology,
                                    std::uint64_t seed) {
    std::vector<Change> changes;
    for (std::size_t number = 0; number < rules.size(); ++number) {
        const EventRule& rule = rules[number];
        std::vector<Change> own;
        try {
            own = rule.recurs()
                      ? recurrences_of(rule, topology, Random(seed, Stream::failures, number))
                      : std::vector{resolve(rule, topology)};
        } catch (const InputError& error) {
            throw error.at("fabric.events: " + quote(rule.text));
        }
        for (Change& change : own) {
            changes.push_back(change);
            if (rule.until) {
                change.undoes = true;
                changes.push_back(change);
            }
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
