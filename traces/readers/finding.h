// From a path to the files of a trace, and their format.
#pragma once

#include "traces/readers/common/format.h"

namespace hcasim::traces {

struct FoundTrace {
    const Format* format = nullptr;
    std::vector<std::string> paths;
    /// The folder's files that are no part of the trace.
    std::vector<std::string> others;
    /// The caller's options, with any file of Chakra groups that the folder holds.
    TraceOptions options;
    /// The first of the paths, already open: a pipe can be opened only once.
    TextFile first;
};

std::span<const Format> all_formats();

/// Finds the files and the format of the trace at `path`, a file or a folder. Throws InputError.
FoundTrace find_trace(const std::string& path, const TraceOptions& options);

}  // namespace hcasim::traces
