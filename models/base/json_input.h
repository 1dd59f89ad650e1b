#pragma once

#include <nlohmann/json.hpp>

#include <functional>

#include "models/base/text_file.h"

namespace hcasim {

/// Each finished object, with its depth. True takes it out of the result, so that a long list need
/// not be held.
using ObjectTaker = std::function<bool(int, const nlohmann::json&)>;

/// Throws InputError.
nlohmann::json read_json(TextFile& file, const ObjectTaker& take = {});

}  // namespace hcasim
