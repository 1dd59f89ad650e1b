// What the program does when mpirun has started it several times.
#pragma once

#include <functional>

#include "testbenches/cli/arguments.h"
#include "testbenches/simulation.h"

namespace hcasim::cli {

/// Runs the command in each process. Only the first prints, or fails on bad input.
int run_launched(const std::function<int()>& command);

/// Ends all processes but the first, which goes on alone. It does nothing without mpirun.
void go_on_alone(std::string_view reason);

/// When all input has been read. Gives this process's part, if the run is a parallel one.
std::optional<bench::MpiRank> join_mpi_world(const Arguments& arguments,
                                             std::span<const bench::Config> configs,
                                             const bench::Workload& workload);

}  // namespace hcasim::cli
