#pragma once

#include <span>

#include "traces/libraries/communicator.h"
#include "traces/libraries/nccl/search.h"

namespace hcasim::traces::nccl {

/// A node's place in one of the two binary trees over the nodes.
struct TreeLinks {
    /// The second tree's leaves are the first one's inner nodes.
    static TreeLinks of(std::uint32_t node, std::uint32_t nodes, bool in_second_tree);

    std::optional<std::uint32_t> parent;
    std::array<std::optional<std::uint32_t>, 2> children;
    /// Which of its parent's children the node is.
    std::uint32_t side = 0;
};

/// A communicator as NCCL arranges it. A node is the members that share a scale-up network.
class Layout {
public:
    /// A member's node, and its index there.
    struct Seat {
        std::uint32_t node = 0;
        std::uint32_t local = 0;
    };

    /// `hosts` gives each rank's host. `id` is unique among a job's communicators.
    Layout(const System& own_system, const Communicator& own_members,
           std::span<const std::uint32_t> hosts, std::uint32_t own_id);

    /// A node's ranks. Its first `shape.adapters` are each on another adapter.
    std::span<const std::uint32_t> node(std::uint32_t number) const {
        return std::span(m_ranks).subspan(m_starts[number],
                                          m_starts[number + 1] - m_starts[number]);
    }
    Seat seat_of(std::uint32_t rank) const { return m_seats[members.place_of(rank)]; }
    /// A member's index when the nodes' ranks are listed one node after another.
    std::uint32_t index_of(std::uint32_t rank) const;
    std::uint32_t rank_at(std::uint32_t index) const { return m_ranks[index % m_ranks.size()]; }

    /// The index, in each node, of the GPU at which a channel's ring or chain starts.
    std::uint32_t entry_of(std::uint32_t channel) const;
    std::uint32_t ring_position_of(std::uint32_t channel, std::uint32_t rank) const;
    /// The rank at a position of a channel's ring, counted modulo the ring's length.
    std::uint32_t ring_rank_at(std::uint32_t channel, std::uint32_t position) const;

    /// The round in which one member sends to another. No two receive from one sender in a round.
    std::uint32_t round_of(std::uint32_t source, std::uint32_t destination) const;
    /// How many consecutive rounds go to the same node.
    std::uint32_t rounds_per_group() const { return m_group_size; }

    const System& system;
    const Communicator& members;
    const std::uint32_t id;

private:
    Shape arrange(std::span<const std::uint32_t> hosts);
    void order_rounds();
    bool runs_backwards(std::uint32_t node) const;

    std::vector<std::uint32_t> m_ranks;
    /// Where each node starts in `m_ranks`, and where the last ends.
    std::vector<std::uint32_t> m_starts;
    /// By a member's place in the communicator.
    std::vector<Seat> m_seats;
    std::uint32_t m_group_size = 1;
    /// The turn of each distance between two groups of members.
    std::vector<std::uint32_t> m_turns;

public:
    const Shape shape;
    const Search search;
};

}  // namespace hcasim::traces::nccl
