#include "rtl_bridge/parameters.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim::rtl {
namespace {

std::set<Stage> parse_blocks(std::string_view text) {
    std::vector<std::string> names(kStageNames.begin(), kStageNames.end());
    names.insert(names.end(), {"all", "none"});
    const std::vector<std::string_view> words = split(text, ',');
    std::set<Stage> blocks;
    for (const std::string_view word : words) {
        const std::size_t chosen = choose(word, names);
        if (names[chosen] == "none" && words.size() > 1) {
            throw InputError("none cannot be in a list");
        }
        for (std::size_t stage = 0; stage < kStageNames.size(); ++stage) {
            if (stage == chosen || names[chosen] == "all") {
                blocks.insert(static_cast<Stage>(stage));
            }
        }
    }
    return blocks;
}

std::string text_of(const std::set<Stage>& blocks) {
    std::string text;
    for (const Stage stage : blocks) {
        text.append(text.empty() ? "" : ",").append(name_of(stage));
    }
    return text.empty() ? "none" : text;
}

}  // namespace

HostChoice::HostChoice(std::string_view text) : m_all(equal_ignoring_case(trimmed(text), "all")) {
    if (m_all || equal_ignoring_case(trimmed(text), "auto")) {
        return;
    }
    for (const std::string_view part : split(text, ',')) {
        const std::vector<std::string_view> ends = split(part, '-');
        if (ends.size() > 2 || ends.front().empty() || ends.back().empty() ||
            parse_count(ends.front()) > parse_count(ends.back())) {
            throw InputError(quote(part) + " is not a host, or a range such as 8-11");
        }
        m_ranges.emplace_back(parse_count(ends.front()), parse_count(ends.back()));
    }
}

std::string HostChoice::text() const {
    if (m_ranges.empty()) {
        return m_all ? "all" : "auto";
    }
    std::vector<std::string> parts;
    for (const auto& [first, last] : m_ranges) {
        parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    return fmt::format("{}", fmt::join(parts, ","));
}

std::set<std::uint32_t> HostChoice::among(std::uint32_t hosts) const {
    auto ranges = m_ranges;
    if (ranges.empty() && hosts > 0) {
        ranges.emplace_back(0, (m_all ? hosts : std::min(hosts, 2U)) - 1);
    }
    std::set<std::uint32_t> chosen;
    for (const auto& [first, last] : ranges) {
        if (last >= hosts) {
            throw InputError(fmt::format(
                "rtl.hosts: there is no host {}; the workload has hosts 0 to {}", last, hosts - 1));
        }
        for (std::uint64_t host = first; host <= last; ++host) {
            chosen.insert(static_cast<std::uint32_t>(host));
        }
    }
    return chosen;
}

void Parameters::declare(ParameterTable& table) {
    table.add({"rtl.blocks", "The stages that Verilated RTL takes the place of",
               fmt::format("none, all, or a list of {}", fmt::join(kStageNames, ", ")),
               [this] { return ParameterValue{text_of(blocks)}; },
               [this](std::string_view text) {
                   blocks = parse_blocks(text);
               }});
    table.add({"rtl.hosts", "The hosts that get the RTL. auto is hosts 0 and 1",
               "auto, all, or a list such as 0,8-11",
               [this] { return ParameterValue{hosts.text()}; },
               [this](std::string_view text) {
                   hosts = HostChoice(text);
               }});
    table.add("rtl.lockstep", lockstep,
              "Run the RTL beside the model, on the same inputs, and stop at the first difference");
    table.add("rtl.cycle", cycle, {Time::ps(2), Time::us(1)},
              "Period of the RTL's clock. auto is nic.cycle");
    table.add("rtl.back_pressure", back_pressure, {0, 0.9},
              "The share of cycles in which each of a block's streams is held up, at random");
    const Range<Time> window{Time{}, Time::seconds(86400)};
    table.add("rtl.waves_from", waves_from, window, "When --waves starts, after set-up");
    table.add("rtl.waves_until", waves_until, window,
              "When --waves stops. auto is the end of the run");
}

void Parameters::validate() const {
    if (lockstep && blocks.empty()) {
        throw InputError("--lockstep: there is no RTL to compare; name its blocks with --rtl");
    }
    if (waves_until && *waves_until <= waves_from) {
        throw InputError(fmt::format("rtl.waves_until: {} is not after rtl.waves_from, {}",
                                     to_string(*waves_until), to_string(waves_from)));
    }
}

}  // namespace hcasim::rtl
