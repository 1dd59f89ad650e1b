#pragma once

#include <map>
#include <tuple>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// A group's members, ordered server by server. A member's place is its index in that order.
struct Communicator {
    std::uint32_t size() const { return static_cast<std::uint32_t>(ranks.size()); }
    std::uint32_t place_of(std::uint32_t rank) const;

    std::vector<std::uint32_t> ranks;
    /// How many members each server has, or 1 if the servers have different numbers.
    std::uint32_t per_server = 1;
    /// The (rank, place) pairs, sorted by rank.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> places;
};

/// What each member of an uneven all-to-all sends to each.
struct Split {
    std::uint64_t bytes(std::uint32_t source, std::uint32_t destination) const;

    struct Member {
        /// Its position in the group, and its own sizes.
        std::uint32_t position = 0;
        const SizeList* sizes = nullptr;
    };

    const Communicator* members = nullptr;
    /// By place.
    std::vector<Member> lists;
    std::uint64_t longest = 0;
};

/// Collectives of one shape send the same messages between the same ranks. It has the members, the
/// kind, the root, the bytes, any split, and the traffic class.
using CollectiveShape = std::tuple<const Communicator*, Collective, std::uint32_t, std::uint64_t,
                                   const Split*, std::uint8_t>;

/// Makes each Communicator and Split of a graph once, for all its members to share.
class Communicators {
public:
    /// `servers` gives each rank's server, and is empty if no ranks share one.
    Communicators(const Graph& graph, std::vector<std::uint32_t> servers);

    const Communicator& of(std::uint32_t group, std::uint32_t rank);
    /// Null unless the collective is an uneven all-to-all.
    const Split* split_of(const Operation& collective, std::uint32_t rank);
    CollectiveShape shape_of(const Operation& collective, std::uint32_t rank);

private:
    const Graph& m_graph;
    std::vector<std::uint32_t> m_servers;
    /// The communicators made so far, by group and first member.
    std::map<std::pair<std::uint32_t, std::uint32_t>, Communicator> m_made;
    /// By program and collective's number: the index of an uneven all-to-all's sizes.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> m_lists;
    /// The splits by their members' lists, and by their collectives' numbers.
    std::map<std::pair<const Communicator*, std::vector<std::uint32_t>>, Split> m_splits;
    std::map<std::pair<const Communicator*, std::uint32_t>, const Split*> m_numbered_splits;
};

}  // namespace hcasim::traces
