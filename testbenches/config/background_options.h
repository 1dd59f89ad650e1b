#pragma once

#include <string>
#include <utility>
#include <vector>

#include "models/base/parameters.h"

namespace hcasim::bench {

struct BackgroundOptions {
    /// Empty, `shift`, `incast`, or pairs such as `2:0,3:1`.
    std::string pairs;
    std::uint32_t connections = 8;

    void declare(ParameterTable& table);
    /// Senders and receivers, for a workload of so many hosts. Throws InputError.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> among(std::uint32_t hosts) const;
    /// The workload's hosts, or more if the pairs name more.
    std::uint32_t hosts_beside(std::uint32_t hosts) const;
};

}  // namespace hcasim::bench
