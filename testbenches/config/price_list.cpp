#include "testbenches/config/price_list.h"

#include <algorithm>
#include <array>

#include "models/base/parameters.h"

namespace hcasim::bench {
namespace {

/// The fabric that a key starts with, or nothing, and the rest of it.
std::pair<std::string, std::string> parts_of(std::string_view key) {
    constexpr auto kNets = std::to_array<std::string_view>({"ib", "roce", "roce1", "uet"});
    const std::string whole = lower_case(key);
    const std::size_t dot = whole.find('.');
    if (dot == std::string::npos || std::ranges::count(kNets, whole.substr(0, dot)) == 0) {
        return {"", whole};
    }
    return {whole.substr(0, dot), whole.substr(dot + 1)};
}

void set_in(fabric::MediaParameters& media, const std::string& key, const std::string& value) {
    ParameterTable table;
    media.declare(table);
    table.set(key, value);
}

}  // namespace

bool PriceList::covers(std::string_view key) {
    const std::string own = parts_of(key).second;
    return own.starts_with("price.") || own.starts_with("power.") ||
           (own.starts_with("media.") && own.ends_with(".power"));
}

bool PriceList::take(const std::string& key, const std::string& value) {
    const auto parts = parts_of(key);
    if (parts.first.empty() || !covers(key)) {
        return false;
    }
    fabric::MediaParameters trial;
    set_in(trial, parts.second, value);
    m_values[parts] = value;
    return true;
}

void PriceList::apply(const std::string& net, fabric::MediaParameters& media,
                      const std::set<std::string>& kept) const {
    for (const auto& [key, value] : m_values) {
        if (key.first == net && !kept.contains(key.second)) {
            set_in(media, key.second, value);
        }
    }
}

}  // namespace hcasim::bench
