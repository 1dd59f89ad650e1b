#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "traces/libraries/mpi/schedule.h"
#include "traces/writers/writers.h"

namespace hcasim::traces {
namespace {

/// Operation i is labelled li. A collective ends at li, having begun at si.
class GoalWriter {
public:
    GoalWriter(const Graph& graph, const CollectiveOptions& options, Rate rate,
               const TextSink& sink)
        : m_graph(graph),
          m_scheduler(graph, {}, options, rate),
          m_launch(options.launch),
          m_sink(sink) {
        // Other tools hold a tag in 32 bits.
        m_keeps_tags = std::ranges::all_of(
            graph.tags, [](std::int64_t tag) { return tag >= 0 && tag < 1 << 30; });
        for (std::uint32_t index = 0; index < graph.tags.size(); ++index) {
            m_first_free_tag = std::max(m_first_free_tag, tag_of(index) + 1);
        }
    }

    void write() {
        m_sink(fmt::format("num_ranks {}\n", m_graph.ranks));
        for (std::uint32_t rank = 0; rank < m_graph.ranks; ++rank) {
            m_sink(fmt::format("\nrank {} {{\n", rank));
            const Program& program = m_graph.program_of(rank);
            for (std::uint32_t index = 0; index < program.operations().size(); ++index) {
                write_operation(rank, index, program.operations()[index]);
            }
            const auto start_of = [&program](std::uint32_t index) {
                return fmt::format("{}{}",
                                   program.operations()[index].kind == Kind::collective ? 's' : 'l',
                                   index);
            };
            for (std::uint32_t index = 0; index < program.operations().size(); ++index) {
                for (const Successor next : program.after(index)) {
                    // GOAL has no buffered send, and waiting for one could deadlock.
                    const bool on_start = next.on_start || program.operations()[index].is_buffered;
                    m_sink(on_start ? fmt::format("{} irequires {}\n", start_of(next.then),
                                                  start_of(index))
                                    : fmt::format("{} requires l{}\n", start_of(next.then), index));
                }
            }
            m_sink("}\n");
        }
    }

private:
    std::int64_t tag_of(std::uint32_t index) const {
        if (index == kAny) {
            return -1;
        }
        return m_keeps_tags ? m_graph.tags[index] : index;
    }

    void write_message(const std::string& label, bool sends, std::uint64_t bytes,
                       std::uint32_t peer, std::int64_t tag) {
        m_sink(fmt::format("{}: {} {}b {} {} tag {}\n", label, sends ? "send" : "recv", bytes,
                           sends ? "to" : "from", peer == kAny ? -1 : std::int64_t{peer}, tag));
    }

    void write_operation(std::uint32_t rank, std::uint32_t index, const Operation& operation) {
        if (operation.kind == Kind::compute) {
            m_sink(
                fmt::format("l{}: calc {}{}\n", index, (operation.duration.in_ps() + 500) / 1000,
                            operation.stream == 0 ? "" : fmt::format(" cpu {}", operation.stream)));
        } else if (operation.kind == Kind::collective) {
            write_collective(rank, index, operation);
        } else {
            write_message(fmt::format("l{}", index), operation.kind == Kind::send, operation.bytes,
                          m_graph.peer_of(operation, rank), tag_of(operation.index));
        }
    }

    /// Each transfer starts after the one before has, and a send once all before it have arrived.
    void write_collective(std::uint32_t rank, std::uint32_t index, const Operation& operation) {
        const CollectiveSchedule schedule = m_scheduler.schedule(operation, rank);
        m_sink(fmt::format("s{0}: calc {1}\nl{0}: calc 0\nl{0} requires s{0}\n", index,
                           m_launch.in_ps() / 1000));
        for (std::uint64_t number = 0; number < schedule.pieces(); ++number) {
            const Piece piece = schedule.piece(number, rank);
            const auto count = static_cast<std::int64_t>(m_tags.size());
            const std::int64_t tag =
                m_tags.try_emplace({operation.index, number}, m_first_free_tag + count)
                    .first->second;
            std::string before;
            std::vector<std::string> receives;
            for (std::uint32_t step = 0; step < piece.size(); ++step) {
                const Transfer transfer = piece.at(step);
                const std::string label = fmt::format("l{}_{}_{}", index, number, step);
                write_message(label, transfer.is_send(), piece.bytes_of(transfer),
                              piece.rank_of(transfer), tag);
                m_sink(step == 0 ? fmt::format("{} requires s{}\n", label, index)
                                 : fmt::format("{} irequires {}\n", label, before));
                m_sink(fmt::format("l{} requires {}\n", index, label));
                if (transfer.is_send()) {
                    for (const std::string& receive : std::exchange(receives, {})) {
                        m_sink(fmt::format("{} requires {}\n", label, receive));
                    }
                } else {
                    receives.push_back(label);
                }
                before = label;
            }
        }
    }

    const Graph& m_graph;
    Scheduler m_scheduler;
    Time m_launch;
    const TextSink& m_sink;
    bool m_keeps_tags = true;
    std::int64_t m_first_free_tag = 0;
    /// By collective and piece.
    std::map<std::pair<std::uint32_t, std::uint64_t>, std::int64_t> m_tags;
};

}  // namespace

void write_goal(const Graph& graph, const CollectiveOptions& options, Rate rate,
                const TextSink& sink) {
    GoalWriter(graph, options, rate, sink).write();
}

}  // namespace hcasim::traces
