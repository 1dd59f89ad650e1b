#pragma once

#include <string>
#include <vector>

#include "traces/graph.h"
#include "traces/options.h"

namespace hcasim::traces {

/// What a trace holds, as the file states it, before collectives are expanded.
struct Summary {
    std::string format;
    /// 0 if the file does not say.
    std::uint32_t ranks = 0;
    std::uint64_t collectives = 0;
    std::uint64_t collective_bytes = 0;
    std::uint64_t sends = 0;
    std::uint64_t send_bytes = 0;
    /// Counts that only this format has, with their JSON keys.
    std::vector<std::pair<std::string, std::uint64_t>> details;
    std::vector<std::string> notes;
};

// Both take a file or a folder, tell the format from the content, and throw InputError.
Summary inspect_trace(const std::string& path, const TraceOptions& options);
Graph load_trace(const std::string& path, const TraceOptions& options);

}  // namespace hcasim::traces
