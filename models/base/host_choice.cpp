#include "models/base/host_choice.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim {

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

std::set<std::uint32_t> HostChoice::among(std::uint32_t hosts, std::string_view key) const {
    auto ranges = m_ranges;
    if (ranges.empty() && hosts > 0) {
        ranges.emplace_back(0, (m_all ? hosts : std::min(hosts, 2U)) - 1);
    }
    std::set<std::uint32_t> chosen;
    for (const auto& [first, last] : ranges) {
        if (last >= hosts) {
            throw InputError(fmt::format("{}: there is no host {}; the workload has hosts 0 to {}",
                                         key, last, hosts - 1));
        }
        for (std::uint64_t host = first; host <= last; ++host) {
            chosen.insert(static_cast<std::uint32_t>(host));
        }
    }
    return chosen;
}

void HostChoice::declare(ParameterTable& table, const std::string& key, const std::string& help) {
    table.add({key, help + ". auto is hosts 0 and 1", "auto, all, or a list such as 0,8-11",
               [this] { return ParameterValue{text()}; },
               [this](std::string_view given) {
                   *this = HostChoice(given);
               }});
}

}  // namespace hcasim
