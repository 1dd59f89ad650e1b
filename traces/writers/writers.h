#pragma once

#include <functional>

#include "traces/graph/graph.h"
#include "traces/libraries/mpi/options.h"

namespace hcasim::traces {

using TextSink = std::function<void(std::string_view)>;

/// Neither format has flows, so these become sends and receives, and their triggers dependencies.
Graph without_flows(Graph graph);

// These take a graph without flows.
void write_native(const Graph& graph, const TextSink& sink);
/// GOAL has no collectives, so it gets their messages. `rate` is for choosing an algorithm.
void write_goal(const Graph& graph, const CollectiveOptions& options, Rate rate,
                const TextSink& sink);

}  // namespace hcasim::traces
