#pragma once

#include <span>
#include <string>
#include <vector>

#include "testbenches/cli/arguments.h"

namespace hcasim::cli {

/// An option as the parser, the help and the manual know it.
struct Option {
    std::string name;
    /// Empty for a switch.
    std::string value_name;
    std::string help;
    char letter = 0;
};

constexpr std::string_view kClusterHeading =
    "The cluster (later sources win: profile, file, flags)";

std::vector<Option> own_options(const Command& command);
/// Those of each command that describes a cluster.
std::vector<Option> cluster_options();
/// Those of each command that simulates.
std::vector<Option> recording_options();
bool simulates(const Command& command);

std::span<const Alias> cluster_aliases();

}  // namespace hcasim::cli
