#pragma once

#include "traces/libraries/communicator.h"
#include "traces/libraries/mpi/options.h"
#include "traces/libraries/mpi/phase.h"

namespace hcasim::traces {

/// Which member has which position. Positions are laid over a grid of servers and their members.
struct Seating {
    std::uint32_t rank_at(std::uint32_t position) const;
    std::uint32_t position_of(std::uint32_t rank) const;

    const Communicator* members = nullptr;
    std::uint32_t per_server = 1;
    /// The server of position 0, whose rail is `first_rail`.
    std::uint32_t first_server = 0;
    std::uint32_t first_rail = 0;
    /// Whether every other server is taken backwards, so that a ring passes from one server to the
    /// next on the same rail.
    bool zigzags = false;
    /// Whether consecutive positions go along a rail, from server to server.
    bool by_rails = false;
};

/// One member's part in a piece of a collective, which is a whole collective on a slice of each
/// block. Its transfers take effect in order, but a send holds nothing up.
class Piece {
public:
    std::uint32_t size() const;
    Transfer at(std::uint32_t index) const;
    std::uint32_t rank_of(const Transfer& transfer) const { return seating.rank_at(transfer.peer); }

    std::uint64_t offset_of(std::uint32_t block) const {
        return block * block_bytes + std::min(block, longer_blocks);
    }

    std::uint64_t bytes_of(Blocks blocks) const {
        return offset_of(blocks.first + blocks.count) - offset_of(blocks.first);
    }

    /// The same as that of its blocks, except in an uneven all-to-all, which only starts them.
    std::uint64_t bytes_of(const Transfer& transfer) const;

    Seating seating;
    std::vector<Phase> phases;
    std::uint64_t block_bytes = 0;
    /// How many blocks at the start are one byte longer than `block_bytes`.
    std::uint32_t longer_blocks = 0;
    /// For an uneven all-to-all: its sizes, and the member whose part this is.
    const Split* split = nullptr;
    std::uint32_t rank = 0;
};

/// How a collective is carried out: its algorithm and its pieces. Every member works out the same.
class CollectiveSchedule {
public:
    /// `root` is a rank, and `rate` that of a member's link.
    CollectiveSchedule(const Operation& operation, const Communicator& members, std::uint32_t root,
                       const CollectiveOptions& options, Rate rate, const Split* split = nullptr);

    Collective collective() const { return m_collective; }
    Algorithm algorithm() const { return m_algorithm; }
    const Communicator& members() const { return *m_members; }
    std::uint32_t root() const { return m_root; }

    /// How many pieces the collective is split into. 0 if nothing has to move.
    std::uint64_t pieces() const { return m_pieces; }
    /// How many pieces may be under way at once.
    std::uint32_t window() const;
    /// How many pieces there are before they repeat the same peers.
    std::uint32_t distinct_pieces() const;
    Piece piece(std::uint64_t number, std::uint32_t rank) const;

    std::uint64_t bytes_of_piece(std::uint64_t number) const {
        return m_bytes / m_pieces + (number < m_bytes % m_pieces ? 1 : 0);
    }

    /// Whether each piece is only ring steps: a send to one neighbour, and a receive from the
    /// other.
    bool is_one_ring() const;
    /// Cuts the collective down to `share` of its bytes, with the same peers and with messages that
    /// are no longer than before.
    void shorten(double share);

private:
    bool moves_whole_buffers() const;
    Seating seating_for(std::uint32_t channel) const;
    std::vector<Phase> to_shares(const Seating& seating, std::uint32_t position,
                                 bool clockwise) const;
    std::vector<Phase> to_root(const Seating& seating, std::uint32_t position,
                               bool in_other_tree) const;
    std::vector<Phase> phases_for(const Seating& seating, std::uint32_t position,
                                  bool in_other_tree) const;

    Collective m_collective;
    const Communicator* m_members;
    std::uint32_t m_root;
    const Split* m_split;
    std::uint64_t m_bytes;
    Algorithm m_algorithm;
    std::uint32_t m_channels = 1;
    std::uint64_t m_pieces = 0;
};

/// The schedules of a graph's collectives.
class Scheduler {
public:
    Scheduler(const Graph& graph, std::vector<std::uint32_t> servers,
              const CollectiveOptions& options, Rate rate)
        : m_graph(graph),
          m_communicators(graph, std::move(servers)),
          m_options(options),
          m_rate(rate) {}

    Communicators& communicators() { return m_communicators; }
    const Communicator& members(const Operation& operation, std::uint32_t rank) {
        return m_communicators.of(operation.group, rank);
    }

    CollectiveSchedule schedule(const Operation& operation, std::uint32_t rank) {
        return {operation,
                members(operation, rank),
                m_graph.root_of(operation, rank),
                m_options,
                m_rate,
                m_communicators.split_of(operation, rank)};
    }

private:
    const Graph& m_graph;
    Communicators m_communicators;
    CollectiveOptions m_options;
    Rate m_rate;
};

/// Whether a collective has this algorithm. An all-to-all and a sendrecv have no tree, halving or
/// hierarchy.
bool can_run_as(Collective collective, Algorithm algorithm);

/// What nccl-tests multiplies the algorithm bandwidth by to get the bus bandwidth.
double bus_bandwidth_factor(Collective collective, std::uint32_t ranks);

}  // namespace hcasim::traces
