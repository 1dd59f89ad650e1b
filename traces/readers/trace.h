#pragma once

#include <string>
#include <vector>

#include "traces/graph/graph.h"
#include "traces/options/options.h"
#include "traces/readers/common/summary.h"

namespace hcasim::traces {

/// Its message lists the formats of traces, and a command that takes more can add theirs.
class UnknownFormat : public InputError {
public:
    using InputError::InputError;
};

/// As `--format` takes them.
std::vector<std::string> trace_format_names();

// Both take a file or a folder, tell the format from the content, and throw InputError.
Summary inspect_trace(const std::string& path, const TraceOptions& options);
Graph load_trace(const std::string& path, const TraceOptions& options);

}  // namespace hcasim::traces
