#include "traces/graph/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "models/base/text.h"
#include "models/base/units.h"

namespace hcasim::traces {

const std::vector<std::string>& collective_names() {
    static const std::vector<std::string> kNames{
        "allreduce", "allgather", "reducescatter", "alltoall", "broadcast",
        "reduce",    "gather",    "scatter",       "barrier",  "sendrecv"};
    return kNames;
}

std::optional<Collective> parse_collective(std::string_view name) {
    std::string plain = lower_case(name);
    std::erase_if(plain, [](char letter) { return letter == '_' || letter == '-'; });
    const std::vector<std::string>& names = collective_names();
    const auto found = std::ranges::find(names, plain == "bcast" ? "broadcast" : plain);
    if (found == names.end()) {
        return std::nullopt;
    }
    return static_cast<Collective>(found - names.begin());
}

const std::string& name_of(Collective collective) {
    return collective_names()[static_cast<std::size_t>(collective)];
}

bool has_root(Collective collective) {
    return collective == Collective::broadcast || collective == Collective::reduce ||
           collective == Collective::gather || collective == Collective::scatter;
}

Group Group::of(std::string name, std::vector<std::uint32_t> members) {
    const auto size = static_cast<std::uint32_t>(members.size());
    return {std::move(name), size, 1, std::move(members)};
}

Program::Program(std::deque<Operation> operations, const std::deque<Dependency>& dependencies,
                 std::string origin)
    : m_operations(std::move(operations)),
      m_successors(dependencies.size()),
      m_first_successor(m_operations.size() + 1),
      m_origin(std::move(origin)) {
    for (const Dependency& dependency : dependencies) {
        ++m_first_successor[dependency.first];
    }
    // Each is now the end of its run, which is filled backwards.
    std::partial_sum(m_first_successor.begin(), m_first_successor.end(), m_first_successor.begin());
    for (const Dependency& dependency : dependencies) {
        m_successors[--m_first_successor[dependency.first]] = {dependency.then & kAny,
                                                               dependency.on_start};
    }
    for (std::size_t index = 0; index < m_operations.size(); ++index) {
        std::sort(m_successors.begin() + m_first_successor[index],
                  m_successors.begin() + m_first_successor[index + 1],
                  [](Successor a, Successor b) { return a.then < b.then; });
    }
}

std::span<const Successor> Program::after(std::uint32_t operation) const {
    const std::uint32_t first = m_first_successor[operation];
    return std::span(m_successors).subspan(first, m_first_successor[operation + 1] - first);
}

std::vector<std::uint32_t> Program::dependency_counts() const {
    std::vector<std::uint32_t> counts(m_operations.size());
    for (const Successor successor : m_successors) {
        ++counts[successor.then];
    }
    return counts;
}

std::vector<std::uint32_t> Program::find_cycle() const {
    std::vector<std::uint32_t> missing = dependency_counts();
    std::vector<std::uint32_t> ready;
    for (std::uint32_t index = 0; index < missing.size(); ++index) {
        if (missing[index] == 0) {
            ready.push_back(index);
        }
    }
    std::size_t done = 0;
    for (; !ready.empty(); ++done) {
        const std::uint32_t index = ready.back();
        ready.pop_back();
        for (const Successor successor : after(index)) {
            if (--missing[successor.then] == 0) {
                ready.push_back(successor.then);
            }
        }
    }
    if (done == m_operations.size()) {
        return {};
    }

    // Each operation that is left waits for another that is left, so following them must loop.
    std::vector<std::uint32_t> waits_for(missing.size());
    std::uint32_t inside = 0;
    for (std::uint32_t index = 0; index < missing.size(); ++index) {
        for (const Successor successor : after(index)) {
            if (missing[index] > 0) {
                waits_for[successor.then] = index;
                inside = successor.then;
            }
        }
    }
    for (std::size_t step = 0; step < missing.size(); ++step) {
        inside = waits_for[inside];
    }
    std::vector<std::uint32_t> cycle{inside};
    while (waits_for[cycle.back()] != inside) {
        cycle.push_back(waits_for[cycle.back()]);
    }
    std::rotate(cycle.begin(), std::min_element(cycle.begin(), cycle.end()), cycle.end());
    return cycle;
}

std::span<const std::uint32_t> Trigger::released_by(std::uint32_t firing) const {
    const std::span<const std::uint32_t> all = flows;
    if (one_at_a_time) {
        return firing <= all.size() ? all.subspan(firing - 1, 1) : all.first(0);
    }
    return firing == count ? all : all.first(0);
}

std::string Graph::describe(std::uint32_t rank, const Operation& operation) const {
    const auto name = names.find(operation.line);
    std::string layer = name == names.end() ? "" : name->second + ": ";
    if (layer.empty() && operation.label != 0) {
        layer = labels[operation.label - 1] + ": ";
    }
    const std::string size = readable(Bytes{operation.bytes});
    const std::uint32_t peer = peer_of(operation, rank);
    switch (operation.kind) {
    case Kind::compute:
        return layer + "compute";
    case Kind::collective:
        return fmt::format("{}{} {} in {}", layer, name_of(operation.collective), size,
                           groups[operation.group].name);
    case Kind::receive:
        return fmt::format("{}recv {} from {}", layer, size,
                           peer == kAny ? "any" : std::to_string(peer));
    default:
        return fmt::format("{}send {} to {}", layer, size, peer);
    }
}

std::string Graph::place_of(std::uint32_t rank, const Operation& operation) const {
    const std::string& own = program_of(rank).origin();
    if (operation.line == 0) {
        return own;
    }
    return fmt::format("{} {} of {}", counts_records ? "record" : "line", operation.line,
                       own.empty() ? origin : own);
}

void Graph::program_flows() {
    std::vector<std::deque<Operation>> operations(ranks);
    for (std::uint32_t index = 0; index < flows.size(); ++index) {
        const Flow& flow = flows[index];
        operations[flow.source].push_back({.kind = Kind::flow,
                                           .peer = flow.destination,
                                           .index = index,
                                           .line = flow.line,
                                           .bytes = flow.bytes});
    }
    for (std::deque<Operation>& list : operations) {
        programs.emplace_back(std::move(list), std::deque<Dependency>{});
    }
}

}  // namespace hcasim::traces
