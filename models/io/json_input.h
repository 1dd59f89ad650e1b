#pragma once

#include <nlohmann/json.hpp>

#include <functional>

#include "models/io/text_file.h"

namespace hcasim {

/// Called with the depth and the value of each object once it is parsed. Returning true drops the
/// object from the result, so that a long list need not be held in memory.
using ObjectTaker = std::function<bool(int, const nlohmann::json&)>;

/// Given the text just before a syntax error, names the mistake that the program which wrote the
/// file is known to make there, or returns an empty string.
using FlawNamer = std::string (*)(std::string_view text);

/// Parses a JSON file. Control characters count as spaces, since programs paste them into strings
/// unescaped. Throws InputError.
nlohmann::json read_json(TextFile& file, const ObjectTaker& take = {},
                         FlawNamer name_flaw = nullptr);

}  // namespace hcasim
