#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::cli {

/// The tables of a run's explanations, and of its QPs' shares. Empty if it has neither.
std::string explain_report(const nlohmann::ordered_json& run, const std::string& fabric);

}  // namespace hcasim::cli
