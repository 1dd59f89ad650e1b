#pragma once

#include <span>
#include <string>
#include <vector>

#include "testbenches/cli/arguments.h"

namespace hcasim::cli {

/// An option as the parser, the help and the manual know it.
struct Option {
    std::string name;
    /// What the help calls the option's value, such as FILE. Empty if it takes none.
    std::string value_name;
    std::string help;
    char letter = 0;
};

constexpr std::string_view kClusterHeading =
    "The cluster (later sources win: profile, file, flags)";

std::vector<Option> own_options(const Command& command);
/// The options shared by all commands that describe a cluster, such as --nic and --topology.
std::vector<Option> cluster_options();
/// The options shared by all commands that simulate, such as --report and --pcap.
std::vector<Option> recording_options();
bool simulates(const Command& command);

std::span<const Alias> cluster_aliases();

}  // namespace hcasim::cli
