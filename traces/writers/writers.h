#pragma once

#include <functional>

#include "traces/graph/graph.h"
#include "traces/libraries/mpi/options.h"

namespace hcasim::traces {

using TextSink = std::function<void(std::string_view)>;

/// Turns flows into sends and receives, and their triggers into dependencies, because neither the
/// native format nor GOAL has flows.
Graph without_flows(Graph graph);

// Both writers need a graph that has no flows: see without_flows().
void write_native(const Graph& graph, const TextSink& sink);
/// Writes GOAL, which has no collectives, so each becomes its messages. `rate` is the link rate,
/// for choosing an algorithm.
void write_goal(const Graph& graph, const CollectiveOptions& options, Rate rate,
                const TextSink& sink);

}  // namespace hcasim::traces
