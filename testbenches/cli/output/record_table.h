#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::cli {

/// The `records` of a verbs script's result, one to a line.
std::string record_table(const nlohmann::ordered_json& records);

}  // namespace hcasim::cli
