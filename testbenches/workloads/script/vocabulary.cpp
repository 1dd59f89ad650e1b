#include "testbenches/workloads/script/vocabulary.h"

#include <fmt/format.h>

#include <vector>

#include "models/base/text.h"

namespace hcasim::bench::script {

std::string name_of(std::uint8_t code, Terms terms) {
    for (const Term& term : terms) {
        if (term.code == code) {
            return std::string(term.name);
        }
    }
    return std::to_string(code);
}

std::uint8_t code_of(std::string_view name, Terms terms) {
    for (const std::string_view prefix :
         {"ibv_wc_", "ibv_event_", "ibv_qps_", "ibv_qpt_", "ibv_access_", "ibv_send_"}) {
        if (equal_ignoring_case(name.substr(0, prefix.size()), prefix)) {
            name.remove_prefix(prefix.size());
        }
    }
    std::vector<std::string> names;
    for (const Term& term : terms) {
        names.emplace_back(term.name);
    }
    return terms[choose(name, names)].code;
}

std::string names_of(std::uint8_t bits, Terms terms) {
    std::vector<std::string_view> names;
    for (const Term& term : terms) {
        if ((bits & term.code) != 0) {
            names.push_back(term.name);
        }
    }
    return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ","));
}

std::uint8_t bits_of(std::string_view names, Terms terms) {
    std::uint8_t bits = 0;
    if (!equal_ignoring_case(names, "none")) {
        for (const std::string_view name : split(names, ',')) {
            bits |= code_of(name, terms);
        }
    }
    return bits;
}

}  // namespace hcasim::bench::script
