#pragma once

#include "testbenches/cli/arguments.h"
#include "testbenches/cli/output/json_text.h"

namespace hcasim::cli {

/// One run of a sweep.
struct GridPoint {
    /// This point's value of each setting that the sweep varies.
    Json values;
    /// The command line to run, with this point's values in it.
    std::vector<std::string> words;
};

/// Every combination of the values that a sweep varies.
struct Grid {
    /// The points, ordered so that the last setting changes fastest.
    std::vector<GridPoint> points;
    /// The files that any point's command reads.
    std::vector<std::string> inputs;
};

/// Parts a list at its commas. Values that have commas themselves are parted by semicolons.
std::vector<std::string_view> split_values(std::string_view text);

/// Expands a sweep's axes into points. Throws InputError if the grid is malformed, or none of its
/// points is a valid command.
Grid make_grid(const Arguments& sweep);

}  // namespace hcasim::cli
