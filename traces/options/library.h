// Which library a job runs on.
#pragma once

#include "traces/options/options.h"
#include "traces/options/servers.h"

namespace hcasim::traces {

/// Whether the graph has collectives or messages, and not only flows and computation.
bool calls_a_library(const Graph& graph);

/// Whether the settings ask for NCCL, as far as that does not depend on the graph.
bool may_use_nccl(const PlayerOptions& options, const ServerOptions& server);

/// Whether they ask for it, and it can run the graph as they say.
bool uses_nccl(const Graph& graph, const PlayerOptions& options, const ServerOptions& server);

/// The system as NCCL sees it, or nothing if the job runs on the MPI library. `rate` is a link's.
/// Adds a note if a GPU server's job does, and throws InputError if NCCL is asked for in vain.
std::optional<nccl::System> nccl_for(const Graph& graph, const PlayerOptions& options,
                                     const ServerOptions& server, Rate rate,
                                     std::vector<std::string>& notes);

}  // namespace hcasim::traces
