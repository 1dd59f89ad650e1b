// What `hcasim record` agrees on with the library that it puts into an MPI program.
#pragma once

#include <string_view>

namespace hcasim::traces::recorder {

/// The environment variable that names the folder in which each rank leaves its block of the graph,
/// in a file named RANK-of-RANKS.
constexpr const char* kFolderVariable = "HCASIM_RECORD_FOLDER";
constexpr std::string_view kBetweenRankAndRanks = "-of-";

/// The bytes of the recording library. Empty if hcasim was built without MPI.
std::string_view library_image();

}  // namespace hcasim::traces::recorder
