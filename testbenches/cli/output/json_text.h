// A result's values, as the reports print them.
#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "models/base/units.h"

namespace hcasim::cli {

using Json = nlohmann::ordered_json;

inline std::string as_text(const Json& value) {
    return value.get<std::string>();
}

inline std::string as_count(const Json& value) {
    return with_commas(value.get<std::uint64_t>());
}

inline std::string as_time(const Json& nanoseconds) {
    return readable(Time::ps(std::llround(nanoseconds.get<double>() * 1000)));
}

template <int Decimals>
std::string as_fixed(const Json& value) {
    return fmt::format("{:.{}f}", value.get<double>(), Decimals);
}

}  // namespace hcasim::cli
