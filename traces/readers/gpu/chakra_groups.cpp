#include "traces/readers/gpu/chakra_groups.h"

#include <fmt/format.h>

#include <numeric>

#include "models/base/text.h"
#include "models/io/json_input.h"

namespace hcasim::traces {
namespace {

std::optional<std::vector<std::uint32_t>> ranks_in(const nlohmann::json& list) {
    std::vector<std::uint32_t> ranks;
    for (const nlohmann::json& rank : list) {
        if (!rank.is_number_unsigned() || rank >= kMaxRanks) {
            return std::nullopt;
        }
        ranks.push_back(rank);
    }
    const bool is_group = list.is_array() && are_different_ranks(ranks, kMaxRanks);
    return is_group ? std::optional(ranks) : std::nullopt;
}

bool names_world(const std::string& name) {
    return name.empty() || name == "0";
}

}  // namespace

ChakraGroups::ChakraGroups(const Source& source, GraphBuilder& builder)
    : m_source(source), m_builder(builder) {
    if (!source.options().groups.empty()) {
        read_file(source.options().groups);
    }
}

void ChakraGroups::read_file(const std::string& path) {
    TextFile file(path);
    const nlohmann::json groups = read_json(file);
    if (!groups.is_object()) {
        throw InputError(file.name() + R"(: groups are written as {"1": [0, 1], "2": [2, 3]})");
    }
    for (const auto& item : groups.items()) {
        const auto members = ranks_in(item.value());
        if (!members || members->empty()) {
            throw InputError(fmt::format("{}: group {} is not a list of different ranks",
                                         file.name(), quote(item.key())));
        }
        m_members[printable(item.key())] = *members;
    }
}

void ChakraGroups::learn_from_node(std::string text) {
    std::erase(text, '\\');
    for (std::size_t start = 0; (start = text.find('{', start)) != std::string::npos;) {
        const std::size_t end = std::min(text.find_first_of("{}", start + 1), text.size());
        const auto group =
            nlohmann::json::parse(text.substr(start, end - start + 1), nullptr, false);
        start = end;
        if (!group.contains("ranks") || !group.contains("pg_name") ||
            !group["pg_name"].is_string()) {
            continue;
        }
        const std::string name = printable(group["pg_name"].get<std::string>());
        if (const auto members = ranks_in(group["ranks"])) {
            m_members.emplace(name, *members);
        }
        for (const char* key : {"group_size", "pg_size"}) {
            if (group.contains(key) && group[key].is_number_unsigned() && group[key] <= kMaxRanks &&
                names_world(name)) {
                m_world = group[key];
            }
        }
    }
}

void ChakraGroups::learn_from_call(const RecordedCall& call) {
    const std::uint64_t last = call.first_rank + std::uint64_t{call.stride} * (call.size - 1);
    if (call.size == 0 || call.group.empty() || last >= kMaxRanks) {
        return;
    }
    if (names_world(call.group)) {
        m_world = call.size;
    } else if (const auto [entry, is_new] = m_members.try_emplace(call.group); is_new) {
        for (std::uint32_t place = 0; place < call.size; ++place) {
            entry->second.push_back(call.first_rank + place * call.stride);
        }
    }
}

std::optional<std::uint32_t> ChakraGroups::member(const std::string& name,
                                                  std::uint32_t place) const {
    const auto known = m_members.find(name);
    if (known == m_members.end()) {
        return names_world(name) ? std::optional(place) : std::nullopt;
    }
    if (known->second.empty()) {
        return place;
    }
    return place < known->second.size() ? std::optional(known->second[place]) : std::nullopt;
}

std::uint32_t ChakraGroups::use(const std::string& name, const std::vector<bool>& involved_dim,
                                std::uint32_t rank) {
    const bool leaves_some_out = std::ranges::count(involved_dim, false) > 0;
    if (names_world(name) && leaves_some_out && m_source.is_for_replay()) {
        m_uses_dimensions = true;
        return m_builder.group(group_along(involved_dim, rank));
    }
    const bool is_world = name.empty() || (name == "0" && !m_members.contains(name));
    const std::uint32_t number = m_builder.group({is_world ? "all" : printable(name)});
    m_users[number].insert(rank);
    return number;
}

Group ChakraGroups::group_along(const std::vector<bool>& involved, std::uint32_t rank) const {
    const std::vector<std::uint32_t>& sizes = m_source.options().dimensions;
    if (sizes.empty()) {
        throw InputError(fmt::format(
            "its involved_dim picks some of {} dimensions, whose sizes the trace does not give. "
            "Give them with --dimensions, such as --dimensions 8x4 for 8 consecutive ranks in the "
            "first",
            involved.size()));
    }
    if (sizes.size() > involved.size()) {
        throw InputError(fmt::format("its involved_dim has {} dimensions, and --dimensions has {}",
                                     involved.size(), sizes.size()));
    }
    std::string name = "dim";
    std::vector<std::uint32_t> members{rank};
    std::uint64_t stride = 1;
    for (std::size_t dimension = 0; dimension < sizes.size(); stride *= sizes[dimension++]) {
        if (stride * sizes[dimension] > kMaxRanks) {
            throw InputError("--dimensions makes too many ranks");
        }
        if (!involved[dimension]) {
            continue;
        }
        name += fmt::format("_{}", dimension);
        const std::uint64_t own = rank / stride % sizes[dimension];
        std::vector<std::uint32_t> wider;
        for (std::uint64_t place = 0; place < sizes[dimension]; ++place) {
            for (const std::uint32_t member : members) {
                wider.push_back(static_cast<std::uint32_t>(member + (place - own) * stride));
            }
        }
        members = std::move(wider);
    }
    if (const auto rule = rule_like(name, members, static_cast<std::uint32_t>(stride))) {
        return *rule;
    }
    if (m_source.is_lone()) {
        throw InputError("its involved_dim skips a dimension, which needs every rank's file");
    }
    return Group::of(fmt::format("{}_from_{}", name, members.front()), members);
}

Group ChakraGroups::group_named(const std::string& name, const std::set<std::uint32_t>& users) {
    const std::uint32_t ranks = m_builder.graph.ranks;
    const auto known = m_members.find(name);
    const bool is_known = known != m_members.end();
    const bool is_whole =
        is_known && (known->second.empty() || (name == "0" && m_source.is_lone()));
    if (name == "all" || is_whole || !m_source.is_for_replay()) {
        return {name == "0" ? "all" : name, ranks};
    }
    if (m_source.is_lone()) {
        const std::optional<Group> rule =
            is_known ? rule_like(name, known->second, ranks) : std::nullopt;
        m_builder.count("groups are unknown or do not tile the ranks, and hold all of them",
                        rule ? 0 : 1);
        return rule.value_or(Group{name, ranks});
    }
    if (!is_known) {
        m_builder.count(
            "groups have no list of ranks (--groups FILE), and hold those that use them");
        return Group::of(name, {users.begin(), users.end()});
    }
    if (std::ranges::max(known->second) >= ranks) {
        m_source.fail(fmt::format("group {} has rank {}, which has no file", name,
                                  std::ranges::max(known->second)));
    }
    return Group::of(name, known->second);
}

void ChakraGroups::define() {
    Graph& graph = m_builder.graph;
    const std::vector<std::uint32_t>& sizes = m_source.options().dimensions;
    const auto product = std::reduce(sizes.begin(), sizes.end(), 1U, std::multiplies{});
    if (m_uses_dimensions && product != graph.ranks) {
        m_source.fail(fmt::format("--dimensions {} makes {} ranks, and the trace has {}",
                                  fmt::join(sizes, "x"), product, graph.ranks));
    }
    for (const auto& [number, users] : m_users) {
        graph.groups[number] = group_named(graph.groups[number].name, users);
    }
}

}  // namespace hcasim::traces
