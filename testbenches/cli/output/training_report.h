#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::cli {

/// The lines that describe a training run's model and plan. Empty for any other run.
std::string training_heading(const nlohmann::ordered_json& run);

}  // namespace hcasim::cli
