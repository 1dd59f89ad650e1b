// Between `hcasim record` and the library that it puts into an MPI program.
#pragma once

#include <string_view>

namespace hcasim::traces::recorder {

/// Each rank leaves its block of the graph there, in a file named RANK-of-RANKS.
constexpr const char* kFolderVariable = "HCASIM_RECORD_FOLDER";
constexpr std::string_view kBetweenRankAndRanks = "-of-";

/// Empty if hcasim was built without MPI.
std::string_view library_image();

}  // namespace hcasim::traces::recorder
