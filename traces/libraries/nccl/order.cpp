#include "traces/libraries/nccl/order.h"

#include <queue>

namespace hcasim::traces::nccl {
namespace {

/// Of the operations whose dependencies have been issued, the first in the program goes next.
template <class Visitor>
void visit_in_order_of_issue(const Program& program, Visitor visit) {
    std::vector<std::uint32_t> missing = program.dependency_counts();
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> ready;
    for (std::uint32_t index = 0; index < missing.size(); ++index) {
        if (missing[index] == 0) {
            ready.push(index);
        }
    }
    while (!ready.empty()) {
        const std::uint32_t index = ready.top();
        ready.pop();
        visit(index, program.operations()[index]);
        for (const Successor successor : program.after(index)) {
            if (--missing[successor.then] == 0) {
                ready.push(successor.then);
            }
        }
    }
}

}  // namespace

Order::Order(const Graph& graph, std::uint64_t eager_limit) : m_graph(graph) {
    for (const Program& program : graph.programs) {
        auto& calls = m_calls.emplace_back();
        auto& collectives = m_collectives.emplace_back();
        visit_in_order_of_issue(program, [&](std::uint32_t index, const Operation& operation) {
            if (operation.kind == Kind::collective) {
                collectives[operation.group].push_back(operation.index);
            } else if (operation.kind == Kind::send || operation.kind == Kind::receive) {
                calls.push_back(index);
            }
        });
    }
    for (std::uint32_t rank = 0; rank < graph.ranks; ++rank) {
        list_sends(rank, eager_limit);
    }
    std::size_t matched = 0;
    for (std::uint32_t rank = 0; rank < graph.ranks && m_pairs_messages; ++rank) {
        m_pairs_messages = match_receives(rank, matched);
    }
    for (const auto& [pair, messages] : m_messages) {
        matched -= messages.size();
    }
    m_pairs_messages = m_pairs_messages && matched == 0;
    if (!m_pairs_messages) {
        m_messages.clear();
    }
}

void Order::list_sends(std::uint32_t rank, std::uint64_t eager_limit) {
    for (const std::uint32_t index : m_calls[m_graph.program_number(rank)]) {
        const Operation& send = m_graph.program_of(rank).operations()[index];
        if (send.kind == Kind::send) {
            m_messages[{rank, m_graph.peer_of(send, rank)}].push_back(
                {index, 0, send.bytes, send.is_buffered || send.bytes <= eager_limit,
                 send.traffic_class, send.label});
        }
    }
}

bool Order::match_receives(std::uint32_t rank, std::size_t& matched) {
    std::map<std::uint32_t, std::size_t> taken;
    for (const std::uint32_t index : m_calls[m_graph.program_number(rank)]) {
        const Operation& receive = m_graph.program_of(rank).operations()[index];
        if (receive.kind != Kind::receive) {
            continue;
        }
        const std::uint32_t source = m_graph.peer_of(receive, rank);
        const auto sent = m_messages.find({source, rank});
        if (source == rank || sent == m_messages.end() || taken[source] == sent->second.size()) {
            return false;
        }
        Message& message = sent->second[taken[source]++];
        if (m_graph.program_of(source).operations()[message.send].index != receive.index) {
            return false;
        }
        message.receive = index;
        ++matched;
    }
    return true;
}

const std::vector<std::uint32_t>& Order::collectives(std::uint32_t group,
                                                     std::uint32_t rank) const {
    return m_collectives[m_graph.program_number(m_graph.groups[group].member(rank, 0))].at(group);
}

}  // namespace hcasim::traces::nccl
