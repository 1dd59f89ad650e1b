#pragma once

#include "traces/graph/graph.h"
#include "traces/options/options.h"
#include "traces/readers/tables/layer_table.h"

namespace hcasim::traces {

/// What the ranks run for a layer table: forward through the layers, then backward.
/// Forward and input-gradient collectives block. A weight-gradient collective and its update run
/// in the background, until the layer's next forward pass needs them. Each pipeline stage runs the
/// whole table, and passes its microbatches on. Throws InputError.
Graph training_steps(const LayerTable& table, const TraceOptions& options);

}  // namespace hcasim::traces
