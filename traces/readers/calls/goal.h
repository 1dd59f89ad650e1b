#pragma once

#include "models/io/text_file.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {

/// Reads a GOAL schedule, as LogGOPSim's Schedgen writes it. Throws InputError.
Graph read_goal(TextFile& file);

}  // namespace hcasim::traces
