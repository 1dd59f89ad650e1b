#pragma once

#include <map>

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

/// Makes each Communicator of a graph once, for all its members to share.
class Communicators {
public:
    /// `servers` gives each rank's server, and is empty if no ranks share one.
    Communicators(const Graph& graph, std::vector<std::uint32_t> servers)
        : m_graph(graph), m_servers(std::move(servers)) {}

    const Communicator& of(std::uint32_t group, std::uint32_t rank);

private:
    const Graph& m_graph;
    std::vector<std::uint32_t> m_servers;
    /// The communicators made so far, by group and first member.
    std::map<std::pair<std::uint32_t, std::uint32_t>, Communicator> m_made;
};

}  // namespace hcasim::traces
