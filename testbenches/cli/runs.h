#pragma once

#include "testbenches/cli/arguments.h"
#include "testbenches/cli/output/json_text.h"
#include "testbenches/workload.h"

namespace hcasim::cli {

/// Checks every run's configuration and the outputs, simulates, and writes the results. Returns
/// the exit status.
int run_on_each_fabric(const Arguments& arguments, bench::Workload& workload);

/// Runs a command in a process of its own, and gives the result on each fabric without showing it.
std::vector<Json> measure(int (*command)(const Arguments&), Arguments arguments);

void print_warnings(std::string_view net, const Json& warnings);

/// Shows and writes the results on each fabric. Returns the exit status.
int publish(const Arguments& arguments, std::vector<Json> runs);

}  // namespace hcasim::cli
