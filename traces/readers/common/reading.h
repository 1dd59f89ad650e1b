// What the readers of recorded traces are given, and what they give.
#pragma once

#include "traces/graph/builder.h"
#include "traces/options/options.h"
#include "traces/readers/common/summary.h"

namespace hcasim::traces {

/// NCCL_BUFFSIZE's default. A send of up to this size can end before its receive starts.
constexpr std::uint64_t kNcclBufferBytes = 4 << 20;

/// A reader's input: a file, or a folder's files, all in one format.
class Source {
public:
    /// `first` is the first of the paths, already open: a pipe can be opened only once.
    Source(std::string name, std::vector<std::string> paths, TextFile first,
           const TraceOptions& options, bool is_for_replay);

    /// The name of the file or folder, made safe to print.
    const std::string& name() const { return m_name; }
    const std::vector<std::string>& paths() const { return m_paths; }
    const TraceOptions& options() const { return m_options; }
    /// False if the trace is only inspected, and so need not be whole or consistent.
    bool is_for_replay() const { return m_is_for_replay; }
    /// Whether there is only one file. If that is one rank's, every rank is to run it.
    bool is_lone() const { return m_paths.size() == 1; }

    TextFile open(std::size_t index);
    /// The last number in a file's name, as in trace.3.et.
    std::optional<std::uint32_t> number_in_name(std::size_t index) const;
    /// Gives each file's program to its rank in `ranks`. For a replay, every rank must have a file.
    void arrange(Graph& graph, const std::vector<std::uint32_t>& ranks) const;
    /// Makes every rank run the lone file of rank `own`. Peers keep their distance from the rank.
    void replicate(Graph& graph, std::uint32_t own) const;

    [[noreturn]] void fail(std::string_view cause) const;

private:
    std::string m_name;
    std::vector<std::string> m_paths;
    std::optional<TextFile> m_first;
    const TraceOptions& m_options;
    bool m_is_for_replay;
};

/// What a reader makes of a trace.
struct Reading {
    Graph graph;
    /// Counts that only this format has, for `inspect`.
    Details details;
    /// The collectives' bytes as the file states them, if it counts them otherwise than the graph.
    std::optional<std::uint64_t> stated_collective_bytes;
};

/// Reads hcasim's own text form of a graph. Throws InputError.
Reading read_native(Source& source);

}  // namespace hcasim::traces
