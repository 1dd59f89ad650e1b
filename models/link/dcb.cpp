#include "models/link/dcb.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"
#include "models/link/pfc.h"

namespace hcasim::link {
namespace {

/// The most quanta that IEEE 802.3 lets a port take, by Gb/s, as SONiC lists them.
constexpr auto kResponseQuanta = std::to_array<std::pair<std::uint64_t, std::uint16_t>>(
    {{1, 2}, {10, 67}, {25, 80}, {40, 118}, {50, 147}, {100, 394}, {200, 453}, {800, 905}});

/// Its text lists the entries that differ from `usual`.
template <std::size_t Size>
void add_map(ParameterTable& table, const std::string& key, PriorityMap<Size>& map,
             const PriorityMap<Size>& usual, std::uint32_t most, const std::string& form,
             const std::string& help) {
    const auto get = [&map, usual] {
        std::string text;
        for (std::size_t index = 0; index < Size; ++index) {
            if (map[index] != usual[index]) {
                text += fmt::format("{}{}:{}", text.empty() ? "" : ",", index, map[index]);
            }
        }
        return ParameterValue{text.empty() ? "auto" : text};
    };
    const auto set = [&map, usual, most, form](std::string_view text) {
        PriorityMap<Size> changed = usual;
        if (!is_auto(text)) {
            for (const auto& [index, value] : parse_pairs(text, Size - 1, most, Size, form)) {
                changed.at(index) = static_cast<std::uint8_t>(value);
            }
        }
        map = changed;
    };
    table.add({key, help, "auto, or " + form + " with commas", get, set});
}

LaneMask parse_priorities(std::string_view text) {
    LaneMask priorities = 0;
    if (equal_ignoring_case(trimmed(text), "none")) {
        return priorities;
    }
    for (const std::string_view part : split(text, ',')) {
        if (parse_count(part) >= kPriorities) {
            throw InputError(quote(part) + " is not from 0 to 7");
        }
        priorities |= lane_bit(static_cast<unsigned>(parse_count(part)));
    }
    return priorities;
}

}  // namespace

std::string priority_list(LaneMask priorities) {
    std::string text;
    for (; priorities != 0; priorities &= priorities - 1) {
        text += fmt::format("{}{}", text.empty() ? "" : ",", std::countr_zero(priorities));
    }
    return text.empty() ? "none" : text;
}

void Dcb::declare(ParameterTable& table) {
    const Dcb usual;
    table.add_choice("dcb.trust", trust, {"dscp", "pcp"},
                     "What gives a frame its priority. With pcp, an untagged frame has priority 0");
    add_map(table, "dcb.dscp_map", by_dscp, usual.by_dscp, kPriorities - 1, "DSCP:PRIORITY",
            "A DSCP that is not listed gets an eighth of its value");
    add_map(table, "dcb.pcp_map", by_pcp, usual.by_pcp, kPriorities - 1, "PCP:PRIORITY",
            "A PCP that is not listed gets its own value");
    table.add(
        {"dcb.pfc",
         "The priorities that send and obey pauses. auto is all but 0 and 6, and any that the "
         "workload's service levels name",
         "auto, none, or priorities with commas",
         [this] { return ParameterValue{pfc ? priority_list(*pfc) : "auto"}; },
         [this](std::string_view text) {
             pfc = is_auto(text) ? std::nullopt : std::optional{parse_priorities(text)};
         }});
    add_map(table, "dcb.queue_map", ets.queues, usual.ets.queues, kPriorities - 1, "PRIORITY:QUEUE",
            "A priority that is not listed has the queue of its own number");
    add_map(table, "dcb.weights", ets.weights, usual.ets.weights, 100, "QUEUE:WEIGHT",
            "ETS. A queue with no weight gets what the others leave. With none of this, priorities "
            "take turns frame by frame");
    table.add({"dcb.strict", "Queues that go before the weighted ones, the highest first",
               "none, or queues with commas",
               [this] { return ParameterValue{priority_list(ets.strict)}; },
               [this](std::string_view text) {
                   ets.strict = parse_priorities(text);
               }});
    table.add("dcb.response_quanta", response_quanta, {0, kLongestPause},
              "The delay in obeying a pause, in units of 512 bit times. auto is the most that the "
              "standard allows at the rate");
    table.add("dcb.mtu", mtu, {Bytes{64}, Bytes::kib(16)},
              "The longest IP packet that a port takes in. auto is any");
}

Time Dcb::response_time(Rate rate) const {
    if (response_quanta) {
        return pause_time(rate, static_cast<std::uint16_t>(*response_quanta));
    }
    for (const auto& [gbps, quanta] : kResponseQuanta) {
        if (rate <= Rate::gbps(gbps)) {
            return pause_time(rate, quanta);
        }
    }
    // Faster ports are assumed to take as long as the fastest that is listed.
    return pause_time(Rate::gbps(kResponseQuanta.back().first), kResponseQuanta.back().second);
}

}  // namespace hcasim::link
