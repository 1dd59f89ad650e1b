#pragma once

#include <optional>
#include <span>

#include "testbenches/cli/output/json_text.h"

namespace hcasim::cli {

enum class Better : std::uint8_t { lower, higher };

/// A figure by which runs are compared.
struct Metric {
    const char* key;
    const char* label;
    /// Into the last of a run's results if that has it, and else into the run.
    const char* pointer;
    Better better = Better::lower;
    double scale = 1;
};

std::span<const Metric> all_metrics();
std::optional<double> value_of(const Json& run, const Metric& metric);
bool is_seed(const std::string& setting);

}  // namespace hcasim::cli
