#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::cli {

/// What a run's firmware printed, and its profile. Empty if it has neither.
std::string firmware_report(const nlohmann::ordered_json& run, const std::string& title);

}  // namespace hcasim::cli
