#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

namespace hcasim::cli {

/// A finding as a sentence or two, with any advice as it would be typed in a shell.
std::string finding_text(const nlohmann::ordered_json& finding);

/// The tables that people read, made from the runs' JSON so that the two cannot disagree.
std::string text_report(const std::vector<nlohmann::ordered_json>& runs);

}  // namespace hcasim::cli
