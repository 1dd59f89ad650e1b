#pragma once

#include <map>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// A group's members, server by server.
struct Communicator {
    std::uint32_t size() const { return static_cast<std::uint32_t>(ranks.size()); }
    std::uint32_t place_of(std::uint32_t rank) const;

    std::vector<std::uint32_t> ranks;
    /// Members in each server. It is 1 unless each has as many.
    std::uint32_t per_server = 1;
    /// Each rank with its place, by rank.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> places;
};

/// Makes each once, for all its members.
class Communicators {
public:
    /// `servers` are by rank, and empty if ranks share none.
    Communicators(const Graph& graph, std::vector<std::uint32_t> servers)
        : m_graph(graph), m_servers(std::move(servers)) {}

    const Communicator& of(std::uint32_t group, std::uint32_t rank);

private:
    const Graph& m_graph;
    std::vector<std::uint32_t> m_servers;
    /// By group and first member.
    std::map<std::pair<std::uint32_t, std::uint32_t>, Communicator> m_made;
};

}  // namespace hcasim::traces
