#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hcasim::traces {

/// What placing ranks needs to know of the cluster.
struct HostLayout {
    /// The switch that each host is plugged into.
    std::vector<std::uint32_t> switches;
    std::uint32_t per_server = 1;
};

/// Picks a host for each rank. `policy` is packed, spread, random or a file. Throws InputError.
std::vector<std::uint32_t> place_ranks(std::uint32_t ranks, const std::string& policy,
                                       const HostLayout& layout, std::uint64_t seed);
bool names_a_file(const std::string& policy);

}  // namespace hcasim::traces
