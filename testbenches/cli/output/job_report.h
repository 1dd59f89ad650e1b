#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::cli {

/// The tables of a replay's jobs, collectives and critical path.
std::string job_report(const nlohmann::ordered_json& run, const std::string& fabric);

}  // namespace hcasim::cli
