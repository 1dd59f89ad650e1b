#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hcasim::cli {

/// What `inspect` says of a capture. Throws InputError.
nlohmann::ordered_json describe_capture(const std::string& path, const std::string& format);

}  // namespace hcasim::cli
