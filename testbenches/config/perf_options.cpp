#include "testbenches/config/perf_options.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"
#include "traces/graph/graph.h"

namespace hcasim::bench {
namespace {

void add_list(ParameterTable& table, const std::string& key, std::vector<std::uint8_t>& list,
              Range<std::uint64_t> limits, const std::string& help) {
    const bool may_be_empty = list.empty();
    const std::string range =
        fmt::format("{}numbers from {} to {}, with commas", may_be_empty ? "auto, or " : "",
                    limits.least, limits.most);
    const auto get = [&list] {
        return ParameterValue{list.empty() ? "auto" : fmt::format("{}", fmt::join(list, ","))};
    };
    const auto set = [&list, limits, may_be_empty, range](std::string_view text) {
        std::vector<std::uint8_t> values;
        for (const std::string_view part :
             may_be_empty&& is_auto(text) ? std::vector<std::string_view>{} : split(text, ',')) {
            const std::uint64_t value = parse_count(part);
            if (value < limits.least || value > limits.most) {
                throw InputError(
                    fmt::format("{} is out of range: it takes {}", quote(part), range));
            }
            values.push_back(static_cast<std::uint8_t>(value));
        }
        list = values;
    };
    table.add({key, help, range, get, set});
}

}  // namespace

void PerfOptions::declare(ParameterTable& table) {
    table.add_choice("perf.transport", transport, {"rc", "uc", "ud", "tcp"},
                     "The transport service, or the kernel's TCP on Ethernet");
    table.add_choice("perf.atomic_type", atomic_type, {"fetch_and_add", "cmp_and_swap"},
                     "The operation of an atomic test");
    table.add("perf.qps", qps, {1, 16384}, "QPs of a bandwidth test");
    table.add("perf.qp_burst", qp_burst, {1, 16384},
              "Posts to one QP before the next has its turn");
    table.add("perf.tx_depth", tx_depth, {1, 16384}, "Requests outstanding on each QP");
    table.add("perf.rx_depth", rx_depth, {1, 16384},
              "Receives posted on each QP of a send test. auto is 512, or 256 above 8,192 QPs");
    table.add("perf.post_list", post_list, {1, 16384}, "Requests that share one doorbell");
    table.add("perf.cq_mod", cq_mod, {1, 16384},
              "One request in this many is signalled. auto is the list's length, or else 100, "
              "but 1 for a single size above 8 KiB");
    table.add("perf.inline", inline_size, {Bytes{0}, Bytes{960}},
              "Messages up to this size go inline. auto is 0 for bandwidth; for latency, 220 "
              "(write), 236 (send) or 188 (UD)");
    table.add("perf.bidirectional", bidirectional,
              "Both hosts send at once, and their rates are added");
    table.add("perf.events", events, "Sleep until an interrupt, in place of polling");
    table.add("perf.event_period", event_period, {Time{}, Time::seconds(1)},
              "With events: how long the adapter may hold one back");
    table.add("perf.event_count", event_count, {0, 65535},
              "The number of CQEs at which it stops holding back. 0 is no number");
    table.add("perf.memory", memory, {Bytes::kib(4), Bytes::gib(1 << 20)},
              "Registered memory in which each message takes a random place. auto is one buffer "
              "for each QP");
    table.add("perf.regions", regions, {1, 16384}, "Memory regions, which messages take in turn");
    table.add("perf.rate_limit", rate_limit, {Rate::mbps(1), Rate::gbps(6400)},
              "Of each QP, headers included. auto is none");
    add_list(table, "perf.weights", weights, {1, 255},
             "The QPs' weights, for the weighted scheduler");
    add_list(table, "perf.priorities", priorities, {0, 255},
             "The QPs' priorities, for the priority scheduler. The highest goes first");
    add_list(table, "perf.service_levels", service_levels, {0, 15},
             "The QPs' SLs. auto is transport.service_level");
    table.add("perf.server", server, {1, traces::kMaxRanks - 1}, "The host that host 0 talks to");
}

}  // namespace hcasim::bench
