#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace hcasim::bench {

/// Adds each counter that the struct's fields() lists. A key that is already there is kept.
template <class Counters>
void add_counters(nlohmann::ordered_json& json, const Counters& counters) {
    for (const auto& field : Counters::fields()) {
        json.emplace(std::string(field.name), counters.*field.member);
    }
}

}  // namespace hcasim::bench
