#include "traces/libraries/nccl/layout.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

namespace hcasim::traces::nccl {
namespace {

/// Nodes stand in order from left to right, and a node's height is that of its lowest set bit.
/// Node 0 is above them all.
TreeLinks in_order_tree(std::uint32_t node, std::uint32_t nodes) {
    const std::uint32_t height = node == 0 ? std::bit_ceil(nodes) : 1U << std::countr_zero(node);
    TreeLinks links;
    if (node != 0) {
        const bool is_left = (node & 2 * height) == 0 && node + height < nodes;
        links.parent = is_left ? node + height : node - height;
        links.side = is_left ? 0 : 1;
    }
    if (node != 0 && height > 1) {
        links.children[0] = node - height / 2;
    }
    if (const std::uint32_t reach = std::min(height / 2, nodes - 1 - node); reach > 0) {
        links.children[1] = node + std::bit_floor(reach);
    }
    return links;
}

}  // namespace

TreeLinks TreeLinks::of(std::uint32_t node, std::uint32_t nodes, bool in_second_tree) {
    if (!in_second_tree) {
        return in_order_tree(node, nodes);
    }
    // The first tree mirrored, or with an odd number of nodes shifted by one.
    const bool is_shifted = nodes % 2 == 1;
    TreeLinks links =
        in_order_tree(is_shifted ? (node + nodes - 1) % nodes : nodes - 1 - node, nodes);
    for (auto* link : {&links.parent, &links.children.front(), &links.children.back()}) {
        if (*link) {
            *link = is_shifted ? (**link + 1) % nodes : nodes - 1 - **link;
        }
    }
    return links;
}

Layout::Layout(const System& own_system, const Communicator& own_members,
               std::span<const std::uint32_t> hosts, std::uint32_t own_id)
    : system(own_system),
      members(own_members),
      id(own_id),
      m_ranks(own_members.ranks),
      m_seats(own_members.size()),
      shape(arrange(hosts)),
      search(own_system, shape) {
    order_rounds();
}

/// A communicator already lists its members server by server.
Shape Layout::arrange(std::span<const std::uint32_t> hosts) {
    Shape found{.ranks = members.size(), .least_gpus = kAny, .adapters = kAny};
    const auto host_of = [&](std::uint32_t rank) {
        return hosts[rank];
    };
    for (auto first = m_ranks.begin(); first != m_ranks.end(); ++found.nodes) {
        const auto last = std::find_if(first, m_ranks.end(), [&](std::uint32_t rank) {
            return hosts[rank] / system.gpus_per_server != hosts[*first] / system.gpus_per_server;
        });
        std::ranges::sort(first, last, {}, host_of);
        std::set<std::uint32_t> adapters;
        std::set<std::uint32_t> leaders;
        for (const std::uint32_t rank : std::span(first, last)) {
            if (adapters.insert(hosts[rank] / system.gpus_per_adapter).second) {
                leaders.insert(rank);
            }
        }
        std::stable_partition(first, last,
                              [&](std::uint32_t rank) { return leaders.contains(rank); });

        const auto gpus = static_cast<std::uint32_t>(last - first);
        for (std::uint32_t local = 0; local < gpus; ++local) {
            m_seats[members.place_of(first[local])] = {found.nodes, local};
        }
        m_starts.push_back(static_cast<std::uint32_t>(first - m_ranks.begin()));
        found.least_gpus = std::min(found.least_gpus, gpus);
        found.most_gpus = std::max(found.most_gpus, gpus);
        found.adapters = std::min(found.adapters, static_cast<std::uint32_t>(adapters.size()));
        first = last;
    }
    m_starts.push_back(members.size());
    return found;
}

/// Groups are taken at distances 0, 1, 3, 6, 10 and so on, which visits each once.
void Layout::order_rounds() {
    m_group_size = shape.nodes > 1 ? 8 : shape.ranks;
    for (const std::uint32_t start : m_starts) {
        m_group_size = std::gcd(m_group_size, start);
    }
    m_turns.resize(shape.ranks / m_group_size);
    const auto period = static_cast<std::uint32_t>(std::bit_ceil(m_turns.size()));
    std::uint32_t turn = 0;
    std::uint32_t distance = 0;
    for (std::uint32_t stride = 1; stride <= period; ++stride) {
        if (distance < m_turns.size()) {
            m_turns[distance] = turn++;
        }
        distance = (distance + stride) % period;
    }
}

std::uint32_t Layout::round_of(std::uint32_t source, std::uint32_t destination) const {
    const std::uint32_t from = index_of(source);
    const std::uint32_t to = index_of(destination);
    const std::size_t groups = m_turns.size();
    const std::size_t distance = (to / m_group_size + groups - from / m_group_size) % groups;
    return m_turns[distance] * m_group_size + (to + shape.ranks - from) % m_group_size;
}

std::uint32_t Layout::index_of(std::uint32_t rank) const {
    const Seat seat = seat_of(rank);
    return m_starts[seat.node] + seat.local;
}

std::uint32_t Layout::entry_of(std::uint32_t channel) const {
    return shape.nodes == 1 ? 0 : channel % search.ring.count % shape.adapters;
}

/// If every other node is taken backwards, a ring passes from node to node without changing rail.
bool Layout::runs_backwards(std::uint32_t node) const {
    return node % 2 == 1 && system.options.variables.cross_nic == 2;
}

std::uint32_t Layout::ring_position_of(std::uint32_t channel, std::uint32_t rank) const {
    const Seat seat = seat_of(rank);
    const auto gpus = static_cast<std::uint32_t>(node(seat.node).size());
    const std::uint32_t turn = (seat.local + gpus - entry_of(channel)) % gpus;
    return m_starts[seat.node] + (runs_backwards(seat.node) ? gpus - 1 - turn : turn);
}

std::uint32_t Layout::ring_rank_at(std::uint32_t channel, std::uint32_t position) const {
    position %= shape.ranks;
    const auto number = static_cast<std::uint32_t>(std::ranges::upper_bound(m_starts, position) -
                                                   m_starts.begin() - 1);
    const std::span<const std::uint32_t> ranks = node(number);
    const std::size_t place = position - m_starts[number];
    const std::size_t turn = runs_backwards(number) ? ranks.size() - 1 - place : place;
    return ranks[(turn + entry_of(channel)) % ranks.size()];
}

}  // namespace hcasim::traces::nccl
