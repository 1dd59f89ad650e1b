#pragma once

#include <string>
#include <vector>

#include "traces/graph/graph.h"
#include "traces/options/options.h"
#include "traces/readers/common/summary.h"

namespace hcasim::traces {

/// Thrown for a file in no known trace format. Its message lists the formats, and a command that
/// takes other files too can append theirs.
class UnknownFormat : public InputError {
public:
    using InputError::InputError;
};

/// The names of the trace formats, as `--format` takes them.
std::vector<std::string> trace_format_names();

// Both take a file or a folder, tell the format from the content, and throw InputError.
Summary inspect_trace(const std::string& path, const TraceOptions& options);
Graph load_trace(const std::string& path, const TraceOptions& options);

}  // namespace hcasim::traces
