#pragma once

#include <optional>

#include "testbenches/cli/output/json_text.h"
#include "testbenches/config/config.h"

namespace hcasim::cli {

/// The configuration without the events that recur, if it has any.
std::optional<bench::Config> without_recurring_events(const bench::Config& config);

/// Adds to a run's result how it compares with `calm`, the same run without those events.
void add_goodput(Json& run, const Json& calm, const bench::Config& config);

}  // namespace hcasim::cli
