#pragma once

#include "testbenches/config/config.h"

namespace hcasim::bench {

/// Which process of a parallel run has which hosts and switches. Only cables between switches are
/// cut, and no server is.
struct Partitioning {
    /// `config` has been fitted to its fabric.
    Partitioning(const Config& config, std::uint32_t host_count, std::uint32_t processes,
                 std::uint32_t own_process);

    /// The setting that needs the whole cluster in one process, if there is one.
    static std::optional<std::string> obstacle(const Config& config, const fabric::Plan& plan);

    std::uint32_t own;
    std::vector<std::uint32_t> hosts;
    std::vector<std::uint32_t> switches;
    /// Nothing that a process does reaches another sooner.
    Time lookahead;
};

}  // namespace hcasim::bench
