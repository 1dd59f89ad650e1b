#pragma once

#include "testbenches/config/config.h"

namespace hcasim::bench {

/// How a parallel run divides hosts and switches into partitions, one for each MPI rank. Only
/// cables between switches are cut, and no server is split.
struct Partitioning {
    /// `config` must have been through fit_fabric().
    Partitioning(const Config& config, std::uint32_t host_count, std::uint32_t processes,
                 std::uint32_t own_process);

    /// Names a setting that needs the whole cluster in one process, if there is one.
    static std::optional<std::string> obstacle(const Config& config, const fabric::Plan& plan);

    /// This MPI rank's partition.
    std::uint32_t own;
    /// The partition of each host.
    std::vector<std::uint32_t> hosts;
    /// The partition of each switch.
    std::vector<std::uint32_t> switches;
    /// The least time in which anything in one partition can affect another.
    Time lookahead;
};

}  // namespace hcasim::bench
