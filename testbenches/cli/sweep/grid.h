#pragma once

#include "testbenches/cli/arguments.h"
#include "testbenches/cli/output/json_text.h"

namespace hcasim::cli {

struct GridPoint {
    /// Its value of each setting.
    Json values;
    /// The command, with those.
    std::vector<std::string> words;
};

struct Grid {
    /// The last setting changes fastest.
    std::vector<GridPoint> points;
    /// Files that any of them reads.
    std::vector<std::string> inputs;
};

/// Throws InputError if the grid is malformed, or none of its points is a valid command.
Grid make_grid(const Arguments& sweep);

}  // namespace hcasim::cli
