#include "traces/libraries/communicator.h"

#include <algorithm>

namespace hcasim::traces {

std::uint32_t Communicator::place_of(std::uint32_t rank) const {
    return std::lower_bound(places.begin(), places.end(), std::pair(rank, 0U))->second;
}

std::uint64_t Split::bytes(std::uint32_t source, std::uint32_t destination) const {
    const Member& from = lists[members->place_of(source)];
    const Member& to = lists[members->place_of(destination)];
    return from.sizes->is_inward ? to.sizes->bytes[from.position] : from.sizes->bytes[to.position];
}

Communicators::Communicators(const Graph& graph, std::vector<std::uint32_t> servers)
    : m_graph(graph), m_servers(std::move(servers)) {
    for (std::uint32_t number = 0; number < graph.programs.size(); ++number) {
        for (const Operation& operation : graph.programs[number].operations()) {
            if (operation.is_uneven) {
                m_lists[{number, operation.index}] = operation.peer;
            }
        }
    }
}

const Split* Communicators::split_of(const Operation& collective, std::uint32_t rank) {
    if (!collective.is_uneven) {
        return nullptr;
    }
    const Communicator& members = of(collective.group, rank);
    const Split*& known = m_numbered_splits[{&members, collective.index}];
    if (known != nullptr) {
        return known;
    }
    const Group& group = m_graph.groups[collective.group];
    std::vector<std::uint32_t> lists(group.size);
    for (std::uint32_t position = 0; position < group.size; ++position) {
        lists[position] =
            m_lists.at({m_graph.program_number(group.member(rank, position)), collective.index});
    }
    const auto [entry, is_new] = m_splits.try_emplace({&members, lists}, Split{&members});
    Split& split = entry->second;
    split.lists.resize(group.size);
    for (std::uint32_t position = 0; is_new && position < group.size; ++position) {
        const SizeList& sizes = m_graph.size_lists[lists[position]];
        split.lists[members.place_of(group.member(rank, position))] = {position, &sizes};
        split.longest = std::max(split.longest, std::ranges::max(sizes.bytes));
    }
    known = &split;
    return known;
}

CollectiveShape Communicators::shape_of(const Operation& collective, std::uint32_t rank) {
    const Split* split = split_of(collective, rank);
    return {&of(collective.group, rank),
            collective.collective,
            m_graph.root_of(collective, rank),
            split != nullptr ? 0 : collective.bytes,
            split,
            collective.traffic_class};
}

const Communicator& Communicators::of(std::uint32_t group, std::uint32_t rank) {
    const Group& rule = m_graph.groups[group];
    const auto [entry, is_new] = m_made.try_emplace({group, rule.member(rank, 0)});
    Communicator& made = entry->second;
    if (!is_new) {
        return made;
    }
    for (std::uint32_t position = 0; position < rule.size; ++position) {
        made.ranks.push_back(rule.member(rank, position));
    }
    if (!m_servers.empty()) {
        // As NCCL does, servers follow their first ranks. It knows nothing of where they stand.
        std::map<std::uint32_t, std::size_t> turns;
        std::map<std::uint32_t, std::uint32_t> counts;
        for (const std::uint32_t member : made.ranks) {
            turns.try_emplace(m_servers[member], turns.size());
            ++counts[m_servers[member]];
        }
        std::ranges::stable_sort(made.ranks, {},
                                 [&](std::uint32_t member) { return turns.at(m_servers[member]); });
        const std::uint32_t first = counts.begin()->second;
        const bool is_even = std::ranges::all_of(
            counts, [first](const auto& count) { return count.second == first; });
        made.per_server = is_even ? first : 1;
    }
    for (std::uint32_t place = 0; place < rule.size; ++place) {
        made.places.emplace_back(made.ranks[place], place);
    }
    std::ranges::sort(made.places);
    return made;
}

}  // namespace hcasim::traces
