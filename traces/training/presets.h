#pragma once

#include <span>
#include <string_view>

namespace hcasim::traces::training {

/// A model that is known by name.
struct Preset {
    std::string_view name;
    /// Another name for it, or empty.
    std::string_view alias;
    /// Its sizes, under the keys of a config.json.
    std::string_view config;
};

std::span<const Preset> presets();

}  // namespace hcasim::traces::training
