// The k-th collective that a rank has in a group is the k-th that each other member has in it.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "models/base/error.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {
namespace {

/// Each member may bring another amount to these, and traces often give only its own.
bool may_be_uneven(Collective collective) {
    return collective == Collective::alltoall || collective == Collective::allgather ||
           collective == Collective::gather || collective == Collective::scatter ||
           collective == Collective::barrier;
}

class CollectiveMatcher {
public:
    explicit CollectiveMatcher(Graph& graph)
        : m_graph(graph),
          m_lists(graph.programs.size()),
          m_members(graph.groups.size()),
          m_used(graph.groups.size()) {
        for (std::size_t number = 0; number < m_members.size(); ++number) {
            m_members[number] = graph.groups[number].members;
            std::ranges::sort(m_members[number]);
        }
    }

    void match() {
        number();
        for (std::uint32_t rank = 0; rank < m_graph.ranks; ++rank) {
            for (const auto& [group, list] : m_lists[m_graph.program_number(rank)]) {
                require_member(rank, group, list.front());
                if (m_graph.programs.size() > 1 && is_first_user(rank, group)) {
                    compare_members(rank, group);
                }
            }
        }
        if (m_evened > 0) {
            m_graph.notes.push_back(fmt::format(
                "{} collectives differ in size between their ranks, and are spread evenly",
                m_evened));
        }
    }

private:
    using List = std::vector<std::uint32_t>;

    void number() {
        std::vector<std::uint32_t> firsts(m_graph.groups.size() + 1);
        for (std::size_t program = 0; program < m_lists.size(); ++program) {
            std::uint32_t index = 0;
            for (const Operation& operation : m_graph.programs[program].operations()) {
                if (operation.kind == Kind::collective) {
                    List& list = m_lists[program][operation.group];
                    list.push_back(index);
                    std::uint32_t& longest = firsts[operation.group + 1];
                    longest = std::max(longest, static_cast<std::uint32_t>(list.size()));
                }
                ++index;
            }
        }
        std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
        for (std::size_t program = 0; program < m_lists.size(); ++program) {
            for (const auto& [group, list] : m_lists[program]) {
                for (std::uint32_t place = 0; place < list.size(); ++place) {
                    m_graph.programs[program].at(list[place]).index = firsts[group] + place;
                }
            }
        }
    }

    std::string describe(std::uint32_t rank, const Operation& operation) const {
        const std::string place = m_graph.place_of(rank, operation);
        std::string details;
        if (has_root(operation.collective)) {
            details = fmt::format(" with root {}", operation.peer);
        } else if (operation.is_uneven) {
            details = is_inward(operation) ? " from its peers" : " to its peers";
        }
        if (operation.traffic_class != 0) {
            details +=
                fmt::format(" in class {}", m_graph.service_levels[operation.traffic_class - 1]);
        }
        return fmt::format("rank {} has {} of {} bytes{}{}", rank, name_of(operation.collective),
                           operation.bytes, details, place.empty() ? "" : ", at " + place);
    }

    bool is_inward(const Operation& uneven) const {
        return m_graph.size_lists[uneven.peer].is_inward;
    }

    /// Apart from their sizes.
    bool are_alike(const Operation& one, const Operation& other) const {
        if (one.collective != other.collective || one.is_uneven != other.is_uneven ||
            one.traffic_class != other.traffic_class) {
            return false;
        }
        return one.is_uneven ? is_inward(one) == is_inward(other) : one.peer == other.peer;
    }

    void require_member(std::uint32_t rank, std::uint32_t number, std::uint32_t first_use) {
        const Group& group = m_graph.groups[number];
        if (group.members.empty() ? group.member(rank, group.size - 1) >= m_graph.ranks
                                  : !std::ranges::binary_search(m_members[number], rank)) {
            throw InputError(fmt::format(
                "{}: {}, but {} group {}", m_graph.origin,
                describe(rank, m_graph.program_of(rank).operations()[first_use]),
                group.members.empty() ? "there are too few ranks for its" : "it is no member of",
                group.name));
        }
    }

    bool is_first_user(std::uint32_t rank, std::uint32_t number) {
        const Group& group = m_graph.groups[number];
        const bool is_rule = group.members.empty();
        const std::uint32_t instance = is_rule ? group.member(rank, 0) : 0;
        std::vector<bool>& used = m_used[number];
        used.resize(is_rule ? m_graph.ranks : 1);
        const bool is_first = !used[instance];
        used[instance] = true;
        return is_first;
    }

    void compare_members(std::uint32_t rank, std::uint32_t number) {
        const Group& group = m_graph.groups[number];
        // One rank for each program.
        std::map<std::uint32_t, std::uint32_t> ranks;
        std::size_t longest = 0;
        for (std::uint32_t position = 0; position < group.size; ++position) {
            const std::uint32_t member = group.member(rank, position);
            if (ranks.emplace(m_graph.program_number(member), member).second) {
                longest = std::max(longest, list_of(member, number).size());
            }
        }
        for (std::size_t place = 0; place < longest && ranks.size() > 1; ++place) {
            compare(number, place, ranks);
        }
    }

    const List& list_of(std::uint32_t rank, std::uint32_t group) const {
        static const List kNone;
        const auto& lists = m_lists[m_graph.program_number(rank)];
        const auto found = lists.find(group);
        return found == lists.end() ? kNone : found->second;
    }

    void compare(std::uint32_t group, std::size_t place,
                 const std::map<std::uint32_t, std::uint32_t>& ranks) {
        std::vector<std::pair<std::uint32_t, Operation*>> present;
        std::optional<std::uint32_t> absent;
        for (const auto& [program, rank] : ranks) {
            if (const List& list = list_of(rank, group); place < list.size()) {
                present.emplace_back(rank, &m_graph.programs[program].at(list[place]));
            } else if (!absent) {
                absent = rank;
            }
        }
        const std::uint32_t first_rank = present.front().first;
        const Operation first = *present.front().second;
        const auto refuse = [&](const std::string& other) {
            throw InputError(fmt::format("{}: collective {} of group {} is unmatched: {}, but {}",
                                         m_graph.origin, place + 1, m_graph.groups[group].name,
                                         describe(first_rank, first), other));
        };
        if (absent) {
            refuse(fmt::format("rank {} has only {}", *absent, place));
        }
        std::uint64_t total = 0;
        bool is_even = true;
        for (const auto& [rank, operation] : present) {
            total += operation->bytes;
            is_even = is_even && operation->bytes == first.bytes;
            if (!are_alike(*operation, first) || !(is_even || may_be_uneven(first.collective))) {
                refuse(describe(rank, *operation));
            }
        }
        for (const auto& [rank, operation] : present) {
            operation->bytes = total / present.size();
        }
        m_evened += is_even || first.is_uneven ? 0 : 1;
    }

    Graph& m_graph;
    /// By program and group: the indexes of the collectives.
    std::vector<std::map<std::uint32_t, List>> m_lists;
    /// By group, and sorted.
    std::vector<std::vector<std::uint32_t>> m_members;
    /// By group and, for a rule, by the first member of each group that it makes.
    std::vector<std::vector<bool>> m_used;
    std::uint64_t m_evened = 0;
};

}  // namespace

void match_collectives(Graph& graph) {
    CollectiveMatcher(graph).match();
}

}  // namespace hcasim::traces
