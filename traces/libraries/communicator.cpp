#include "traces/libraries/communicator.h"

#include <algorithm>

namespace hcasim::traces {

std::uint32_t Communicator::place_of(std::uint32_t rank) const {
    return std::lower_bound(places.begin(), places.end(), std::pair(rank, 0U))->second;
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
