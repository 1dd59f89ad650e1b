#pragma once

#include <span>
#include <string_view>

namespace hcasim::hca {

/// A device profile that is built into the program.
struct Profile {
    std::string_view name;
    std::string_view toml;
};

std::span<const Profile> profiles();

}  // namespace hcasim::hca
