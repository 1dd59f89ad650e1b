// What the program does when mpirun has started it several times.
#pragma once

#include <functional>

#include "testbenches/cli/arguments.h"
#include "testbenches/simulation.h"

namespace hcasim::cli {

/// Runs the command on every MPI rank. Only rank 0 prints, or fails on bad input.
int run_launched(const std::function<int()>& command);

/// Ends every MPI rank but rank 0, which goes on alone and prints that `reason` needs one process.
/// Does nothing without mpirun.
void go_on_alone(std::string_view reason);

/// Call once all input has been read. Gives this MPI rank and its partition, or nothing if the run
/// is to use one process.
std::optional<bench::MpiRank> join_mpi_world(const Arguments& arguments,
                                             std::span<const bench::Config> configs,
                                             const bench::Workload& workload);

}  // namespace hcasim::cli
