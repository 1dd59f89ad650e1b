#pragma once

#include "testbenches/cli/arguments.h"

namespace hcasim::cli {

/// `sweep --search`: finds by bisection, at each point of the grid, the cheapest value of a setting
/// that reaches the goal. Gives the exit status.
int search(const Arguments& arguments);

}  // namespace hcasim::cli
