#pragma once

#include <string>
#include <utility>
#include <vector>

#include "models/base/parameters.h"

namespace hcasim::bench {

/// The TCP traffic that --background runs beside the workload.
struct BackgroundOptions {
    /// Who sends to whom: `shift`, `incast`, or pairs such as `2:0,3:1`. Empty for no traffic.
    std::string pairs;
    std::uint32_t connections = 8;

    void declare(ParameterTable& table);
    /// The (sender, receiver) pairs, for a workload of `hosts` hosts. Throws InputError.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> among(std::uint32_t hosts) const;
    /// How many hosts the cluster needs: the workload's `hosts`, or more if the pairs name more.
    std::uint32_t hosts_beside(std::uint32_t hosts) const;
};

}  // namespace hcasim::bench
