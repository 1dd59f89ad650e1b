#pragma once

#include <nlohmann/json.hpp>

#include <functional>

#include "models/io/text_file.h"

namespace hcasim {

/// Each finished object, with its depth. True takes it out of the result, so that a long list need
/// not be held.
using ObjectTaker = std::function<bool(int, const nlohmann::json&)>;

/// Given the text up to a syntax error, names what its writer is known to get wrong there, if
/// anything.
using FlawNamer = std::string (*)(std::string_view text);

/// Control characters count as spaces, since programs paste them into strings unescaped. Throws
/// InputError.
nlohmann::json read_json(TextFile& file, const ObjectTaker& take = {},
                         FlawNamer name_flaw = nullptr);

}  // namespace hcasim
