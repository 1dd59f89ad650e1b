#pragma once

#include <map>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// The triggers of a connection matrix, which flows may name before the line that defines them.
/// Its functions throw InputError.
class TriggerTable {
public:
    TriggerTable(const TextFile& file, Graph& graph) : m_file(file), m_graph(graph) {}

    /// The index in Graph::triggers of the trigger with this id.
    std::uint32_t index_of(std::string_view id);
    /// Defines a trigger from the words after `trigger` on its line.
    void define(std::span<const std::string_view> words);
    std::uint64_t defined() const { return m_defined; }
    /// Refuses a trigger that was never defined, and a flow that could never start.
    void check() const;

private:
    struct Use {
        std::uint32_t index = 0;
        std::uint32_t first_line = 0;
        bool is_defined = false;
    };

    Use& use_of(std::string_view id);

    const TextFile& m_file;
    Graph& m_graph;
    std::map<std::uint64_t, Use> m_uses;
    std::uint64_t m_defined = 0;
};

/// The word after the field's name at `words[name]`. Throws InputError.
std::string_view value_of_field(const TextFile& file, std::span<const std::string_view> words,
                                std::size_t name);

}  // namespace hcasim::traces
