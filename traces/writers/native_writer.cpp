#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "traces/writers/writers.h"

namespace hcasim::traces {
namespace {

/// Runs of ranks are joined, as in "0-3,8".
std::string list_of(const std::vector<std::uint32_t>& ranks) {
    std::vector<std::string> runs;
    for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) {
            ++last;
        }
        runs.push_back(first == last ? std::to_string(ranks[first])
                                     : fmt::format("{}-{}", ranks[first], ranks[last]));
    }
    return fmt::format("{}", fmt::join(runs, ","));
}

class NativeWriter {
public:
    NativeWriter(const Graph& graph, const TextSink& sink) : m_graph(graph), m_sink(sink) {}

    void write() {
        m_sink(fmt::format("hcasim-graph {}\nranks {}\n", kGraphVersion, m_graph.ranks));
        for (const std::string& note : m_graph.notes) {
            m_sink(fmt::format("note {}\n", note));
        }
        for (const Group& group : m_graph.groups) {
            write_group(group);
        }
        std::vector<std::vector<std::uint32_t>> ranks(m_graph.programs.size());
        for (std::uint32_t rank = 0; rank < m_graph.ranks; ++rank) {
            ranks[m_graph.program_number(rank)].push_back(rank);
        }
        for (std::size_t number = 0; number < ranks.size(); ++number) {
            if (!ranks[number].empty()) {
                m_sink(fmt::format("\nrank {}\n", list_of(ranks[number])));
                write_program(m_graph.programs[number]);
            }
        }
    }

private:
    /// A name from another format may be no single word here.
    void write_group(const Group& group) {
        const auto is_plain = [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
        };
        std::string name = std::ranges::all_of(group.name, is_plain) ? group.name : "";
        while (name.empty() || !m_taken.insert(name).second) {
            name += fmt::format("_{}", m_names.size());
        }
        m_names.push_back(name);
        if (!group.members.empty()) {
            m_sink(fmt::format("group {} ranks {}\n", name, list_of(group.members)));
        } else if (name != "all") {
            m_sink(fmt::format("group {} size {} stride {}\n", name, group.size, group.stride));
        }
    }

    std::string peer_text(const Operation& message) const {
        if (!message.peer_is_relative) {
            return message.peer == kAny ? "any" : std::to_string(message.peer);
        }
        return message.peer > m_graph.ranks / 2 ? fmt::format("-{}", m_graph.ranks - message.peer)
                                                : fmt::format("+{}", message.peer);
    }

    std::string text_of(const Operation& operation) const {
        if (operation.kind == Kind::compute) {
            return "compute " + to_string(operation.duration) +
                   (operation.stream == 0 ? "" : fmt::format(" stream {}", operation.stream));
        }
        const std::string size = to_string(Bytes{operation.bytes});
        if (operation.kind == Kind::collective) {
            const std::string& group = m_names[operation.group];
            const std::string in_group = group == "all" ? "" : " group " + group;
            if (operation.is_uneven) {
                const SizeList& sizes = m_graph.size_lists[operation.peer];
                return fmt::format("alltoallv {} {}{}", sizes.is_inward ? "from" : "to",
                                   fmt::join(sizes.bytes, ","), in_group);
            }
            return name_of(operation.collective) +
                   (operation.collective == Collective::barrier ? "" : " " + size) + in_group +
                   (operation.peer == 0 ? "" : fmt::format(" root {}", operation.peer));
        }
        const bool sends = operation.kind == Kind::send;
        const std::string tag =
            operation.index == kAny ? "any" : std::to_string(m_graph.tags[operation.index]);
        return fmt::format("{} {} {} {}{}{}", sends ? "send" : "recv", size, sends ? "to" : "from",
                           peer_text(operation), tag == "0" ? "" : " tag " + tag,
                           operation.is_buffered ? " buffered" : "");
    }

    std::string marks_of(const Operation& operation) const {
        std::string text;
        if (operation.traffic_class != 0) {
            text = fmt::format(" class {}", m_graph.service_levels[operation.traffic_class - 1]);
        }
        return operation.label == 0 ? text : text + " label " + m_graph.labels[operation.label - 1];
    }

    void write_program(const Program& program) {
        const auto size = static_cast<std::uint32_t>(program.operations().size());
        const std::vector<std::uint32_t> counts = program.dependency_counts();
        // Whatever is not simply one operation after another.
        std::deque<Dependency> stated;
        std::vector<bool> is_labelled(size);
        for (std::uint32_t index = 0; index < size; ++index) {
            for (const Successor next : program.after(index)) {
                if (next.then != index + 1 || next.on_start || counts[next.then] > 1) {
                    stated.push_back({index, next.then, next.on_start});
                    is_labelled[index] = true;
                }
            }
        }
        std::ranges::stable_sort(stated, {}, &Dependency::then);
        for (std::uint32_t index = 0; index < size; ++index) {
            std::string line = is_labelled[index] ? fmt::format("  n{}: ", index) : "  ";
            line += text_of(program.operations()[index]);
            line += marks_of(program.operations()[index]);
            line += counts[index] == 0 && index > 0 ? " after nothing" : "";
            for (std::string_view last; !stated.empty() && stated.front().then == index;
                 stated.pop_front()) {
                const std::string_view word = stated.front().on_start ? " with " : " after ";
                line += fmt::format("{}n{}", std::exchange(last, word) == word ? "," : word,
                                    stated.front().first);
            }
            m_sink(line + "\n");
        }
    }

    const Graph& m_graph;
    const TextSink& m_sink;
    /// By group.
    std::vector<std::string> m_names;
    std::set<std::string> m_taken;
};

}  // namespace

void write_native(const Graph& graph, const TextSink& sink) {
    NativeWriter(graph, sink).write();
}

}  // namespace hcasim::traces
