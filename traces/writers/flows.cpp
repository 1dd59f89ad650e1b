#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/units.h"
#include "traces/graph/builder.h"
#include "traces/writers/writers.h"

namespace hcasim::traces {
namespace {

class FlowLowering {
public:
    explicit FlowLowering(const Graph& graph)
        : m_graph(graph),
          m_builder(graph.origin),
          m_programs(graph.ranks, ProgramBuilder(graph.origin)),
          m_firings(graph.triggers.size()) {}

    Graph lower() {
        for (const Flow& flow : m_graph.flows) {
            const auto [send, receive] = add_message(flow.source, flow.destination, flow.bytes);
            m_sends.push_back(send);
            if (flow.start > Time{}) {
                add_delay(send, flow.start);
            }
            if (flow.fires_when_sent) {
                m_firings[*flow.fires_when_sent].push_back(send);
            }
            if (flow.fires_when_received) {
                m_firings[*flow.fires_when_received].push_back(receive);
            }
        }
        for (std::size_t trigger = 0; trigger < m_firings.size(); ++trigger) {
            add_trigger(m_graph.triggers[trigger], m_firings[trigger]);
        }
        Graph& graph = m_builder.graph;
        graph.ranks = m_graph.ranks;
        graph.notes = m_graph.notes;
        m_builder.count("flows have become sends and receives", m_graph.flows.size());
        m_builder.count("triggers have become dependencies, and fire in the order of the file",
                        m_firings.size());
        for (ProgramBuilder& program : m_programs) {
            graph.programs.push_back(program.finish());
        }
        return m_builder.finish(false);
    }

private:
    struct Place {
        std::uint32_t rank = 0;
        std::uint32_t index = 0;
    };

    std::pair<Place, Place> add_message(std::uint32_t from, std::uint32_t to, std::uint64_t bytes) {
        const std::uint32_t tag = m_builder.tag(m_next_tag++);
        return {{from, m_programs[from].add(
                           {.kind = Kind::send, .peer = to, .index = tag, .bytes = bytes})},
                {to, m_programs[to].add(
                         {.kind = Kind::receive, .peer = from, .index = tag, .bytes = bytes})}};
    }

    /// A rank's delays form a chain, as long as they come in order, since it has few streams.
    void add_delay(Place send, Time start) {
        ProgramBuilder& program = m_programs[send.rank];
        auto& [stream, elapsed, last] = m_clocks[send.rank];
        if (start < elapsed) {
            ++stream;
            elapsed = {};
        }
        const std::uint32_t delay = program.add({.stream = stream, .duration = start - elapsed});
        if (elapsed > Time{}) {
            program.depend({last, delay});
        }
        program.depend({delay, send.index});
        elapsed = start;
        last = delay;
    }

    void add_trigger(const Trigger& trigger, const std::vector<Place>& firings) {
        m_waits += trigger.flows.size() * (trigger.one_at_a_time ? 1 : trigger.count);
        if (m_waits > kMaxGeneratedOperations) {
            throw InputError(fmt::format("{}: its triggers would become more than {} dependencies",
                                         m_graph.origin, with_commas(kMaxGeneratedOperations)));
        }
        for (std::size_t place = 0; place < trigger.flows.size(); ++place) {
            const std::size_t end = trigger.one_at_a_time ? place + 1 : trigger.count;
            for (std::size_t firing = trigger.one_at_a_time ? place : 0;
                 firing < std::min(end, firings.size()); ++firing) {
                Place cause = firings[firing];
                const Place flow = m_sends[trigger.flows[place]];
                if (cause.rank != flow.rank) {
                    const auto [send, receive] = add_message(cause.rank, flow.rank, 0);
                    m_programs[cause.rank].depend({cause.index, send.index});
                    cause = receive;
                }
                m_programs[flow.rank].depend({cause.index, flow.index});
            }
        }
    }

    struct Clock {
        std::uint16_t stream = 0;
        Time elapsed;
        std::uint32_t last = 0;
    };

    const Graph& m_graph;
    GraphBuilder m_builder;
    std::vector<ProgramBuilder> m_programs;
    /// By rank.
    std::map<std::uint32_t, Clock> m_clocks;
    /// By flow.
    std::vector<Place> m_sends;
    /// By trigger.
    std::vector<std::vector<Place>> m_firings;
    std::int64_t m_next_tag = 0;
    std::uint64_t m_waits = 0;
};

}  // namespace

Graph without_flows(Graph graph) {
    return graph.flows.empty() ? std::move(graph) : FlowLowering(graph).lower();
}

}  // namespace hcasim::traces
