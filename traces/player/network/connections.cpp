#include "traces/player/network/connections.h"

#include <algorithm>

#include "traces/libraries/limits.h"
#include "traces/player/network/links.h"

namespace hcasim::traces {
namespace {

class Planner {
public:
    Planner(const Graph& graph, const PlayerOptions& options, Scheduler& scheduler,
            const Whereabouts& whereabouts)
        : m_graph(graph),
          m_options(options),
          m_scheduler(scheduler),
          m_whereabouts(whereabouts),
          m_ranks(graph.ranks) {}

    std::vector<RankConnections> plan(Carried carried) {
        for (std::uint32_t rank = 0; rank < m_graph.ranks; ++rank) {
            add_program(rank, carried);
        }
        return std::move(m_ranks);
    }

private:
    void add_program(std::uint32_t rank, Carried carried) {
        // Thousands of collectives have a handful of shapes.
        std::set<CollectiveShape> shapes;
        for (const Operation& operation : m_graph.program_of(rank).operations()) {
            m_class = operation.traffic_class;
            if (operation.kind == Kind::send && carried.messages) {
                add_messages(rank, m_graph.peer_of(operation, rank), operation.bytes);
            } else if (operation.kind == Kind::flow) {
                add_pair(rank, operation.peer, Channel::bulk);
                if (m_graph.flows[operation.index].fires_when_received) {
                    m_ranks[operation.peer].receives_messages = true;
                }
            } else if (operation.kind == Kind::collective && carried.collectives &&
                       shapes.insert(m_scheduler.communicators().shape_of(operation, rank))
                           .second) {
                add_collective(rank, m_scheduler.schedule(operation, rank));
            }
        }
    }

    void add_collective(std::uint32_t rank, const CollectiveSchedule& schedule) {
        for (std::uint32_t number = 0; number < schedule.distinct_pieces(); ++number) {
            // The first pieces are the longest, and so are the first blocks.
            const Piece piece = schedule.piece(number, rank);
            for (const Phase& phase : piece.phases) {
                for (std::uint32_t index = 0; index < phase.distinct(); ++index) {
                    if (const Transfer transfer = phase.at(index); transfer.is_send()) {
                        add_messages(rank, piece.rank_of(transfer),
                                     piece.bytes_of({0, transfer.blocks.count}));
                    }
                }
            }
        }
    }

    void add_messages(std::uint32_t rank, std::uint32_t peer, std::uint64_t bytes) {
        if (m_whereabouts.share_a_server(rank, peer)) {
            return;
        }
        add_pair(rank, peer, Channel::control);
        for (std::uint32_t qp = 0; qp < m_options.qps && bytes > m_options.eager_limit.count();
             ++qp) {
            add_pair(rank, peer, bulk_channel(qp));
        }
        m_ranks[rank].receives_messages = true;
        m_ranks[peer].receives_messages = true;
    }

    void add_pair(std::uint32_t rank, std::uint32_t peer, Channel channel) {
        if (m_whereabouts.share_a_server(rank, peer)) {
            return;
        }
        const std::vector<std::uint32_t>& hosts = m_whereabouts.hosts;
        m_total += m_ranks[rank].connections.insert({hosts[peer], channel, m_class}).second ? 1 : 0;
        m_total += m_ranks[peer].connections.insert({hosts[rank], channel, m_class}).second ? 1 : 0;
        check_queue_pairs(m_total);
    }

    const Graph& m_graph;
    const PlayerOptions& m_options;
    Scheduler& m_scheduler;
    const Whereabouts& m_whereabouts;
    std::vector<RankConnections> m_ranks;
    std::uint64_t m_total = 0;
    /// That of the operation being planned.
    std::uint8_t m_class = 0;
};

}  // namespace

std::vector<RankConnections> plan_connections(const Graph& graph, const PlayerOptions& options,
                                              Scheduler& scheduler, const Whereabouts& whereabouts,
                                              Carried carried) {
    return Planner(graph, options, scheduler, whereabouts).plan(carried);
}

}  // namespace hcasim::traces
