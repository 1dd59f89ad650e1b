#pragma once

#include "testbenches/cli/arguments.h"
#include "testbenches/cli/output/json_text.h"

namespace hcasim::cli {

/// Writes the table that compares the runs, and the files that the arguments ask for. Each run has
/// a `point`: its values of the settings that differ, by name. Runs that differ only in their seed
/// are averaged. `findings` are those of a search.
void write_comparison(const Arguments& arguments, std::vector<Json> runs,
                      const Json& findings = {});

std::string label_of_point(const Json& point);

}  // namespace hcasim::cli
