#pragma once

#include "traces/graph/graph.h"
#include "traces/options/options.h"

namespace hcasim::traces {

/// Cuts the flows that are longer than trace.flow_limit, if it is set, and notes how many.
void limit_flows(Graph& graph, const TraceOptions& options);

}  // namespace hcasim::traces
