#include "traces/graph/builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/error.h"
#include "models/base/units.h"

namespace hcasim::traces {

std::uint32_t ProgramBuilder::add(const Operation& operation) {
    const auto require = [&](bool holds, const char* cause) {
        if (!holds) {
            throw InputError(fmt::format("{}:{}: {}", m_origin, operation.line, cause));
        }
    };
    require(operation.duration <= kMaxTraceTime - m_compute,
            "this rank computes for more than 30 days");
    require(operation.bytes <= kMaxMessageBytes, "this operation has more than 16 TiB");
    require(size() < kAny, "this rank has too many operations");
    m_compute += operation.duration;
    m_operations.push_back(operation);
    return size() - 1;
}

std::uint32_t ProgramBuilder::beside(const Operation& operation) {
    const std::uint32_t index = add(operation);
    m_joined += std::max<std::size_t>(m_awaited.size(), 1) - 1;
    // One more for each operation is no expansion, however long the trace.
    if (m_joined > kMaxGeneratedOperations + size()) {
        throw InputError(fmt::format("{}:{}: this rank's waits make more than {} dependencies",
                                     m_origin, operation.line,
                                     with_commas(kMaxGeneratedOperations)));
    }
    for (const std::uint32_t awaited : m_awaited) {
        depend({awaited, index});
    }
    return index;
}

void ProgramBuilder::exchange(const Operation& message) {
    const std::uint32_t index = beside(message);
    if (message.kind == Kind::receive) {
        m_exchanged.push_back(index);
    }
}

std::uint32_t ProgramBuilder::then(const Operation& operation) {
    m_awaited.insert(m_awaited.end(), m_exchanged.begin(), m_exchanged.end());
    m_exchanged.clear();
    const std::uint32_t index = beside(operation);
    resume_from(index);
    return index;
}

void ProgramBuilder::compute(Time duration, std::uint32_t line) {
    if (duration > Time{} || m_awaited.size() > 1) {
        then({.line = line, .duration = std::max(duration, Time{})});
    }
}

Program ProgramBuilder::finish(bool has_own_file) {
    const std::deque<Dependency> dependencies = std::move(m_dependencies);
    return {std::move(m_operations), dependencies, has_own_file ? m_origin : ""};
}

std::uint32_t GraphBuilder::tag(std::int64_t value) {
    const auto [entry, is_new] = m_tags.try_emplace(value, graph.tags.size());
    if (is_new) {
        graph.tags.push_back(value);
    }
    return entry->second;
}

std::uint32_t GraphBuilder::group(const Group& group) {
    for (auto [entry, end] = m_groups.equal_range(group.name); entry != end; ++entry) {
        if (graph.groups[entry->second] == group) {
            return entry->second;
        }
    }
    m_listed_members += group.members.size();
    if (m_listed_members > kMaxListedMembers) {
        throw InputError(fmt::format("{}: its groups list more than {} members in all",
                                     graph.origin, with_commas(kMaxListedMembers)));
    }
    graph.groups.push_back(group);
    return m_groups.emplace(group.name, graph.groups.size() - 1)->second;
}

std::optional<std::uint32_t> GraphBuilder::find_group(const std::string& name) const {
    const auto found = m_groups.find(name);
    return found == m_groups.end() ? std::nullopt : std::optional(found->second);
}

std::uint16_t GraphBuilder::label(std::string_view name) {
    const std::size_t place = std::ranges::find(graph.labels, name) - graph.labels.begin();
    if (place == kMaxLabels) {
        throw InputError(fmt::format("a graph has at most {} labels", with_commas(kMaxLabels)));
    }
    if (place == graph.labels.size()) {
        graph.labels.emplace_back(name);
    }
    return static_cast<std::uint16_t>(place + 1);
}

std::uint8_t GraphBuilder::traffic_class(std::uint32_t service_level) {
    std::vector<std::uint32_t>& levels = graph.service_levels;
    const std::size_t place = std::ranges::find(levels, service_level) - levels.begin();
    if (place == levels.size()) {
        levels.push_back(service_level);
    }
    return static_cast<std::uint8_t>(place + 1);
}

void GraphBuilder::make_uneven(Operation& operation, const SizeList& sizes) {
    const auto [entry, is_new] =
        m_size_lists.try_emplace({sizes.is_inward, sizes.bytes}, graph.size_lists.size());
    if (is_new) {
        graph.size_lists.push_back(sizes);
    }
    operation.kind = Kind::collective;
    operation.collective = Collective::alltoall;
    operation.is_uneven = true;
    operation.peer = entry->second;
    operation.bytes = 0;
    for (const std::uint64_t bytes : sizes.bytes) {
        operation.bytes += std::min(bytes, kMaxMessageBytes + 1);
    }
}

bool are_different_ranks(std::span<const std::uint32_t> members, std::uint32_t bound) {
    std::vector<bool> seen(bound);
    for (const std::uint32_t member : members) {
        if (member >= bound || seen[member]) {
            return false;
        }
        seen[member] = true;
    }
    return true;
}

std::optional<Group> rule_like(const std::string& name, std::span<const std::uint32_t> members,
                               std::uint32_t ranks) {
    const auto size = static_cast<std::uint32_t>(members.size());
    const std::uint32_t stride = size < 2 ? 1 : members[1] - members[0];
    const std::uint64_t span = std::uint64_t{size} * stride;
    bool is_regular = span > 0 && ranks % span == 0;
    for (std::uint32_t position = 0; is_regular && position < size; ++position) {
        is_regular = members[position] == members[0] + position * stride;
    }
    return is_regular ? std::optional(Group{name, size, stride}) : std::nullopt;
}

void GraphBuilder::count(std::string_view what, std::uint64_t more) {
    add_count(m_counts, what, more, "records of other kinds needed an assumption");
}

Graph GraphBuilder::finish(bool is_for_replay) {
    for (const auto& [what, times] : m_counts) {
        graph.notes.push_back(with_commas(times) + " " + what);
    }
    if (is_for_replay) {
        match_collectives(graph);
    }
    return std::move(graph);
}

}  // namespace hcasim::traces
