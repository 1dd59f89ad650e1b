#include "testbenches/config/background_options.h"

#include <fmt/format.h>

#include "models/base/parameters.h"
#include "traces/graph/graph.h"

namespace hcasim::bench {
namespace {

using Pairs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

bool is_pattern(std::string_view text) {
    return text.empty() || text == "shift" || text == "incast";
}

Pairs parse_host_pairs(std::string_view text) {
    constexpr std::size_t kMostPairs = 65536;
    Pairs pairs;
    for (const auto& [source, destination] : parse_pairs(
             text, traces::kMaxRanks - 1, traces::kMaxRanks - 1, kMostPairs, "SENDER:RECEIVER")) {
        pairs.emplace_back(source, destination);
    }
    return pairs;
}

}  // namespace

void BackgroundOptions::declare(ParameterTable& table) {
    const auto set = [this](std::string_view given) {
        const std::string text = lower_case(trimmed(given));
        if (text.empty() || (!is_pattern(text) && text != "none")) {
            parse_host_pairs(text);
        }
        pairs = text == "none" ? "" : text;
    };
    table.add(
        {"background.tcp",
         "Hosts that send over TCP while the workload runs. With shift, each sends to the one "
         "half way round; with incast, to host 0",
         "none, shift, incast, or SENDER:RECEIVER with commas",
         [this] { return ParameterValue{pairs.empty() ? "none" : pairs}; }, set});
    table.add("background.connections", connections, {1, 1024}, "For each of those pairs");
}

Pairs BackgroundOptions::among(std::uint32_t hosts) const {
    if (!is_pattern(pairs)) {
        return parse_host_pairs(pairs);
    }
    Pairs all;
    for (std::uint32_t host = 0; !pairs.empty() && host < hosts; ++host) {
        const std::uint32_t receiver = pairs == "shift" ? (host + hosts / 2) % hosts : 0;
        if (receiver != host) {
            all.emplace_back(host, receiver);
        }
    }
    return all;
}

std::uint32_t BackgroundOptions::hosts_beside(std::uint32_t hosts) const {
    for (const auto& [sender, receiver] : among(hosts)) {
        hosts = std::max({hosts, sender + 1, receiver + 1});
    }
    return hosts;
}

}  // namespace hcasim::bench
