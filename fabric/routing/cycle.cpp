#include "fabric/routing/cycle.h"

#include <algorithm>
#include <map>
#include <optional>

namespace hcasim::fabric {
namespace {

using Successors = std::vector<std::vector<std::uint32_t>>;

std::optional<std::uint32_t> vertex_on_a_cycle(const Successors& successors) {
    enum class Mark : std::uint8_t { unseen, open, done };
    std::vector<Mark> marks(successors.size(), Mark::unseen);
    // Each vertex, and how many of its successors have been followed.
    std::vector<std::pair<std::uint32_t, std::size_t>> stack;
    for (std::uint32_t start = 0; start < successors.size(); ++start) {
        if (marks[start] == Mark::unseen) {
            stack.emplace_back(start, 0);
        }
        while (!stack.empty()) {
            auto& [vertex, followed] = stack.back();
            if (followed == successors[vertex].size()) {
                marks[vertex] = Mark::done;
                stack.pop_back();
                continue;
            }
            marks[vertex] = Mark::open;
            const std::uint32_t next = successors[vertex][followed++];
            if (marks[next] == Mark::open) {
                return next;
            }
            if (marks[next] == Mark::unseen) {
                stack.emplace_back(next, 0);
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<std::uint32_t> find_cycle(const Successors& successors) {
    const std::optional<std::uint32_t> start = vertex_on_a_cycle(successors);
    if (!start) {
        return {};
    }
    // Breadth first, for the shortest cycle through it.
    std::map<std::uint32_t, std::uint32_t> reached_from;
    std::vector<std::uint32_t> queue{*start};
    for (std::size_t place = 0; !reached_from.contains(*start); ++place) {
        for (const std::uint32_t next : successors[queue[place]]) {
            if (reached_from.try_emplace(next, queue[place]).second) {
                queue.push_back(next);
            }
        }
    }
    std::vector<std::uint32_t> cycle{reached_from[*start]};
    while (cycle.back() != *start) {
        cycle.push_back(reached_from[cycle.back()]);
    }
    std::ranges::reverse(cycle);
    return cycle;
}

}  // namespace hcasim::fabric
