#pragma once

#include <map>

#include "traces/graph/graph.h"

namespace hcasim::traces::nccl {

/// A send, and the receive that takes it.
struct Message {
    /// Their indices in their ranks' programs.
    std::uint32_t send = 0;
    std::uint32_t receive = 0;
    std::uint64_t bytes = 0;
    /// Set if the graph counts on the send to finish before its receive has started.
    bool is_buffered = false;
    /// These are the send's.
    std::uint8_t traffic_class = 0;
    std::uint16_t label = 0;
};

/// The order in which ranks issue their operations: that of the program, as far as the
/// dependencies allow. NCCL has no tags, so only that order pairs one rank's calls with another's.
class Order {
public:
    /// The source's rank and the destination's.
    using Pair = std::pair<std::uint32_t, std::uint32_t>;

    /// Sends of up to `eager_limit` bytes count as buffered.
    Order(const Graph& graph, std::uint64_t eager_limit);

    /// The numbers of the collectives that `rank` has in a group, in the order of the group's first
    /// member.
    const std::vector<std::uint32_t>& collectives(std::uint32_t group, std::uint32_t rank) const;

    /// Whether each pair's receives come in the order of its sends, with no wildcard among them.
    bool pairs_messages() const { return m_pairs_messages; }
    /// Each pair's messages. Empty unless pairs_messages().
    const std::map<Pair, std::vector<Message>>& messages() const { return m_messages; }

private:
    void list_sends(std::uint32_t rank, std::uint64_t eager_limit);
    bool match_receives(std::uint32_t rank, std::size_t& matched);

    const Graph& m_graph;
    /// For each program, its sends and receives, and by group its collectives' numbers.
    std::vector<std::vector<std::uint32_t>> m_calls;
    std::vector<std::map<std::uint32_t, std::vector<std::uint32_t>>> m_collectives;
    std::map<Pair, std::vector<Message>> m_messages;
    bool m_pairs_messages = true;
};

}  // namespace hcasim::traces::nccl
