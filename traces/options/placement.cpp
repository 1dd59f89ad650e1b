#include "traces/options/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "models/base/error.h"
#include "models/base/random.h"
#include "models/base/text.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {
namespace {

using Hosts = std::vector<std::uint32_t>;

/// Each server, or else each switch, gets one rank in turn.
void spread_out(Hosts& hosts, const HostLayout& layout) {
    std::map<std::uint32_t, std::uint32_t> taken;
    Hosts turns;
    for (const std::uint32_t host : hosts) {
        turns.push_back(
            taken[layout.per_server > 1 ? host / layout.per_server : layout.switches[host]]++);
    }
    std::ranges::stable_sort(hosts, {}, [&turns](std::uint32_t host) { return turns[host]; });
}

/// Whole servers, as a scheduler hands them out.
void shuffle_servers(Hosts& hosts, const HostLayout& layout, std::uint64_t seed) {
    const auto size = static_cast<std::ptrdiff_t>(layout.per_server);
    Random random(seed, Stream::placement);
    for (auto left = static_cast<std::uint32_t>(hosts.size() / size); left > 1; --left) {
        if (const std::uint32_t other = random.below(left); other != left - 1) {
            std::swap_ranges(hosts.begin() + (left - 1) * size, hosts.begin() + left * size,
                             hosts.begin() + other * size);
        }
    }
}

Hosts read_hosts(const std::string& path, std::uint32_t ranks) {
    TextFile file(path);
    Hosts hosts;
    std::map<std::uint32_t, std::uint32_t> lines;
    for (auto words = file.next_words(); !words.empty(); words = file.next_words()) {
        for (std::string_view word : words) {
            word.remove_prefix(lower_case(word).starts_with("host") ? 4 : 0);
            hosts.push_back(
                static_cast<std::uint32_t>(file.count(word, "the host", kMaxRanks - 1)));
            if (!lines.emplace(hosts.back(), file.line_number()).second) {
                file.fail(fmt::format("host {} already has a rank, from line {}", hosts.back(),
                                      lines[hosts.back()]));
            }
        }
    }
    if (hosts.size() < ranks) {
        throw InputError(fmt::format("{}: names {} hosts, and there are {} ranks", file.name(),
                                     hosts.size(), ranks));
    }
    return hosts;
}

}  // namespace

bool names_a_file(const std::string& policy) {
    const std::string word = lower_case(policy);
    return !word.empty() && word != "packed" && word != "spread" && word != "random";
}

Hosts place_ranks(std::uint32_t ranks, const std::string& policy, const HostLayout& layout,
                  std::uint64_t seed) {
    Hosts hosts(std::max<std::size_t>(layout.switches.size(), ranks));
    std::iota(hosts.begin(), hosts.end(), 0);
    if (names_a_file(policy)) {
        hosts = read_hosts(policy, ranks);
    } else if (layout.switches.size() >= ranks && equal_ignoring_case(policy, "spread")) {
        spread_out(hosts, layout);
    } else if (equal_ignoring_case(policy, "random")) {
        shuffle_servers(hosts, layout, seed);
    }
    hosts.resize(ranks);
    return hosts;
}

}  // namespace hcasim::traces
