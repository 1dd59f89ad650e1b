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

    std::string text;
    Action action = Action::down;
    /// One host, switch or port, or two neighbours.
    std::vector<std::string> names;
    /// After set-up. Without one, it has always been so.
    std::optional<Time> at;
    /// When it is undone.
    std::optional<Time> until;

    std::optional<Rate> rate;
    std::optional<double> bit_error_rate;
    std::optional<double> metres;
    std::optional<Time> latency;
};

/// Rules with `;` between them, or `none`. Throws InputError.
std::vector<EventRule> parse_event_rules(std::string_view text);
std::string text_of(const std::vector<EventRule>& rules);

}  // namespace hcasim::fabric
