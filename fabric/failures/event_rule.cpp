#include "fabric/failures/event_rule.h"

#include <fmt/format.h>

#include <set>

#include "models/base/error.h"
#include "models/base/parameters.h"
#include "models/io/text_file.h"

namespace hcasim::fabric {
namespace {

using Action = EventRule::Action;

void check_rule(const EventRule& rule) {
    const bool changes_length = rule.metres || rule.latency;
    const bool changes = rule.rate || rule.bit_error_rate || changes_length;
    if (rule.names.empty() || rule.names.size() > 2) {
        throw InputError("it needs a host, a switch, a port such as leaf0:5, or two neighbours");
    }
    if (changes != (rule.action == Action::set)) {
        throw InputError("rate, ber, metres and latency go with set, which needs one of them");
    }
    if (changes_length && (rule.at || rule.until)) {
        throw InputError("a cable's length cannot change during a run");
    }
    if (rule.until && (rule.action == Action::up || *rule.until <= rule.at.value_or(Time{}))) {
        throw InputError("until must be later than at, and does not go with up");
    }
}

void check_recurrence(const EventRule& rule) {
    if (rule.every && rule.mtbf) {
        throw InputError("it recurs either every so often, or at random with an mtbf");
    }
    if (rule.count && !rule.recurs()) {
        throw InputError("count goes with every or mtbf");
    }
    if (rule.every && (!rule.until || *rule.until - rule.at.value_or(Time{}) >= *rule.every)) {
        throw InputError("every needs a for or an until that ends before the next time");
    }
    if (rule.mtbf && (rule.action == Action::up || rule.action == Action::stall)) {
        throw InputError("mtbf goes with down and set");
    }
    if (rule.recurs() && (rule.metres || rule.latency)) {
        throw InputError("a cable's length cannot change during a run");
    }
}

EventRule parse_rule(std::string_view text) {
    const std::vector<std::string_view> words = split_words(text);
    EventRule rule{printable(fmt::format("{}", fmt::join(words, " ")))};
    rule.action = static_cast<Action>(
        choose(words.front(), std::vector<std::string>{"down", "up", "set", "stall"}));

    ParameterTable fields;
    const Range<Time> times{Time{}, Time::seconds(86400)};
    fields.add("at", rule.at, times, "");
    fields.add("until", rule.until, times, "");
    std::optional<Time> length;
    fields.add("for", length, {Time::ns(1), times.most}, "");
    fields.add("every", rule.every, {Time::us(1), times.most}, "");
    fields.add("mtbf", rule.mtbf, {Time::us(1), times.most}, "");
    fields.add("count", rule.count, {1, EventRule::kMostRecurrences}, "");
    fields.add("rate", rule.rate, {Rate::mbps(100), Rate::gbps(9600)}, "");
    fields.add("ber", rule.bit_error_rate, {0, 0.5}, "");
    fields.add("metres", rule.metres, {0, 100'000}, "");
    fields.add("latency", rule.latency, {Time{}, Time::ms(10)}, "");
    std::set<std::string> given;
    for (const std::string_view word : std::span(words).subspan(1)) {
        const std::size_t equals = word.find('=');
        if (equals == std::string_view::npos) {
            rule.names.emplace_back(word);
        } else if (given.insert(lower_case(word.substr(0, equals))).second) {
            fields.set(word.substr(0, equals), word.substr(equals + 1));
        } else {
            throw InputError(quote(word.substr(0, equals)) + " is given twice");
        }
    }
    if (rule.until && (length || rule.mtbf)) {
        throw InputError("until does not go with for or mtbf: say how long it lasts with for");
    }
    if (length) {
        rule.until = rule.at.value_or(Time{}) + *length;
    }
    check_rule(rule);
    check_recurrence(rule);
    return rule;
}

}  // namespace

std::vector<EventRule> parse_event_rules(std::string_view text) {
    std::vector<EventRule> rules;
    for (const std::string_view part : split(text, ';')) {
        if (split_words(part).empty() || equal_ignoring_case(part, "none")) {
            continue;
        }
        try {
            rules.push_back(parse_rule(part));
        } catch (const InputError& error) {
            throw error.at(quote(part));
        }
    }
    return rules;
}

std::string text_of(const std::vector<EventRule>& rules) {
    std::string text;
    for (const EventRule& rule : rules) {
        text += (text.empty() ? "" : "; ") + rule.text;
    }
    return text.empty() ? "none" : text;
}

}  // namespace hcasim::fabric
