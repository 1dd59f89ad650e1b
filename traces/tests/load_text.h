#pragma once

#include "models/base/tests/files.h"
#include "models/base/tests/refusal.h"
#include "traces/readers/trace.h"
#include "traces/writers/writers.h"

namespace hcasim::traces {

inline Graph load_text(const std::string& text, const TraceOptions& options = {}) {
    const ScratchFolder folder;
    return load_trace(folder.write("trace", text), options);
}

inline std::string text_of(const Graph& graph) {
    std::string text;
    write_native(graph, [&text](std::string_view more) { text += more; });
    return text;
}

/// "0>1" if operation 1 waits for 0 to finish, and "0=1" if to start.
inline std::vector<std::string> edges_of(const Program& program) {
    std::vector<std::string> edges;
    for (std::uint32_t index = 0; index < program.operations().size(); ++index) {
        for (const Successor next : program.after(index)) {
            edges.push_back(std::to_string(index) + (next.on_start ? "=" : ">") +
                            std::to_string(next.then));
        }
    }
    return edges;
}

/// Of the group of one of a rank's operations.
inline std::vector<std::uint32_t> members_of(const Graph& graph, std::uint32_t rank,
                                             std::uint32_t operation) {
    const Group& group = graph.groups[graph.program_of(rank).operations().at(operation).group];
    std::vector<std::uint32_t> ranks;
    for (std::uint32_t position = 0; position < group.size; ++position) {
        ranks.push_back(group.member(rank, position));
    }
    return ranks;
}

/// The refusal of a trace, from its line number on.
inline std::string refusal_of_text(const std::string& text, const TraceOptions& options = {}) {
    const std::string message = refusal_of([&] { load_text(text, options); });
    const std::size_t name = message.find("/trace:");
    return name == std::string::npos ? message : message.substr(name + 7);
}

}  // namespace hcasim::traces
