#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/units.h"

namespace hcasim::fabric {

/// A failure, repair or change of some cables, or a host that stops taking packets in, as the user
/// wrote it.
struct EventRule {
    enum class Action : std::uint8_t { down, up, set, stall };

    static constexpr std::uint32_t kMostRecurrences = 10'000;

    bool recurs() const { return every || mtbf; }

    std::string text;
    Action action = Action::down;
    /// What the rule applies to: one host, switch or port, or the cables between two neighbours.
    std::vector<std::string> names;
    /// When the rule takes effect, from the end of set-up. If empty, it holds from the very start.
    std::optional<Time> at;
    /// When the rule is undone, if ever.
    std::optional<Time> until;
    /// A rule that recurs does so at this interval, or at random with this mean interval, `count`
    /// times. Each time, it lasts as long as from `at` to `until`.
    std::optional<Time> every;
    std::optional<Time> mtbf;
    std::optional<std::uint32_t> count;

    std::optional<Rate> rate;
    std::optional<double> bit_error_rate;
    std::optional<double> metres;
    std::optional<Time> latency;
};

/// Parses rules that are separated by `;`, or the word `none`. Throws InputError.
std::vector<EventRule> parse_event_rules(std::string_view text);
std::string text_of(const std::vector<EventRule>& rules);

}  // namespace hcasim::fabric
