#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::cli {

/// The tables that --explain prints for a run, and its QPs' shares of the bandwidth. Empty if the
/// run has neither.
std::string explain_report(const nlohmann::ordered_json& run, const std::string& fabric);

}  // namespace hcasim::cli
