#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::bench {

/// Throws InputError if hcasim was built without the plotting library.
void require_reports();

/// The report, as one self-contained HTML file. `data` has `runs`, and perhaps a `comparison`.
std::string report_page(const nlohmann::ordered_json& data);

}  // namespace hcasim::bench
