#include "traces/options/options.h"

#include <fmt/format.h>

#include "models/base/parameters.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {
namespace {

constexpr double kMostSlowness = 1000;

std::vector<std::string_view> items_of(std::string_view text, char separator) {
    return equal_ignoring_case(trimmed(text), "none") ? std::vector<std::string_view>{}
                                                      : split(text, separator);
}

ParameterValue list_or_none(const std::vector<std::string>& items, std::string_view separator) {
    return items.empty() ? "none" : fmt::format("{}", fmt::join(items, separator));
}

std::vector<JobOptions::Extra> parse_jobs(std::string_view text) {
    std::vector<JobOptions::Extra> jobs;
    for (const std::string_view item : items_of(text, ';')) {
        if (item.empty() || printable(item) != item) {
            throw InputError(quote(item) +
                             " is empty, or has a control character or invalid UTF-8");
        }
        const std::size_t last = item.find_last_not_of("0123456789");
        if (last == std::string_view::npos || item[last] != '@' || last + 1 == item.size()) {
            jobs.push_back({std::string(item)});
            continue;
        }
        const std::uint64_t ranks = parse_count(item.substr(last + 1));
        if (ranks == 0 || ranks > kMaxRanks) {
            throw InputError(fmt::format("a job has from 1 to {} ranks", kMaxRanks));
        }
        jobs.push_back({std::string(item.substr(0, last)), static_cast<std::uint32_t>(ranks)});
    }
    return jobs;
}

ParameterValue text_of(const std::vector<JobOptions::Extra>& jobs) {
    std::vector<std::string> items;
    items.reserve(jobs.size());
    for (const auto& [path, ranks] : jobs) {
        items.push_back(ranks ? fmt::format("{}@{}", path, *ranks) : path);
    }
    return list_or_none(items, "; ");
}

std::map<std::uint32_t, double> parse_stragglers(std::string_view text) {
    std::string commas(text);
    std::ranges::replace(commas, ';', ',');
    std::map<std::uint32_t, double> stragglers;
    for (const std::string_view item : items_of(commas, ',')) {
        const std::vector<std::string_view> parts = split(item, ':');
        if (parts.size() != 2) {
            throw InputError(quote(item) + " is not RANK:FACTOR");
        }
        const std::uint64_t rank = parse_count(parts[0]);
        const double factor = parse_real(parts[1]);
        if (rank >= kMaxRanks || factor < 0 || factor > kMostSlowness) {
            throw InputError(fmt::format("{} needs a rank below {} and a factor from 0 to {}",
                                         quote(item), kMaxRanks, kMostSlowness));
        }
        stragglers[static_cast<std::uint32_t>(rank)] = factor;
    }
    return stragglers;
}

ParameterValue text_of(const std::map<std::uint32_t, double>& stragglers) {
    std::vector<std::string> items;
    items.reserve(stragglers.size());
    for (const auto& [rank, factor] : stragglers) {
        items.push_back(fmt::format("{}:{}", rank, factor));
    }
    return list_or_none(items, ",");
}

std::vector<std::uint32_t> parse_dimensions(std::string_view text) {
    constexpr std::size_t kMostDimensions = 16;
    std::string crosses = lower_case(text);
    std::ranges::replace(crosses, ',', 'x');
    std::vector<std::uint32_t> sizes;
    std::uint64_t ranks = 1;
    for (const std::string_view item : items_of(crosses, 'x')) {
        const std::uint64_t size = parse_count(item);
        if (size == 0 || size > kMaxRanks / ranks || sizes.size() == kMostDimensions) {
            throw InputError(fmt::format("at most {} dimensions must make from 1 to {} ranks",
                                         kMostDimensions, kMaxRanks));
        }
        ranks *= size;
        sizes.push_back(static_cast<std::uint32_t>(size));
    }
    return sizes;
}

ParameterValue text_of(const std::vector<std::uint32_t>& dimensions) {
    return dimensions.empty() ? "none" : fmt::format("{}", fmt::join(dimensions, "x"));
}

}  // namespace

void TraceOptions::declare(ParameterTable& table) {
    table.add("workload.ranks", ranks, {1, kMaxRanks}, "Ranks, one to a host. auto is the trace's");
    table.add("workload.iterations", iterations, {1, 100'000'000},
              "Training steps or collectives to run, or perf's messages for each QP. auto is 1, "
              "or up to 20 for an NCCL collective that has a root");
    table.add("trace.model_parallel", model_parallel, {1, kMaxRanks},
              "Ranks in a model-parallel group, for a layer table that does not say");
    table.add("trace.start_unit", start_unit, {Time::ps(1), Time::seconds(1)},
              "The unit of a connection matrix's start times. auto tells it from them");
    table.add("trace.packet_payload", packet_payload, {Bytes{1}, Bytes::kib(64)},
              "The payload of each packet, for a flow file that counts packets");
    table.add("trace.flow_limit", flow_limit, {Bytes{1}, Bytes{kMaxMessageBytes}},
              "A file's longer flows, and its endless ones, are cut to this size. auto cuts none");
    table.add("trace.host_scale", host_scale, {0, 1000},
              "The CPU's times in a GPU trace are multiplied by this. With 0 it is never late");
    table.add_text("trace.format", format, "auto", "a format's name",
                   "The trace's format. auto tells it from the content");
    table.add({"trace.dimensions",
               "How the ranks form dimensions, the fastest first, for Chakra's involved_dim",
               "none, or sizes such as 8x4", [this] { return text_of(dimensions); },
               [this](std::string_view text) {
                   dimensions = parse_dimensions(text);
               }});
    table.add("trace.tflops", tflops, {0.001, 1e9},
              "A GPU's TFLOP/s, for a Chakra node that states its operations and no duration");
    table.add("trace.memory_gbs", memory_gbs, {0.001, 1e9},
              "The GB/s of a GPU's memory, for such a node's tensor_size");
    table.add_text("trace.groups", groups, "none", "a file",
                   "JSON that gives the ranks of each of a Chakra trace's groups");
}

void JobOptions::declare(ParameterTable& table) {
    table.add({"workload.jobs", "More traces, each a job of its own on the same fabric",
               "none, or PATH or PATH@RANKS, with ; between them",
               [this] { return text_of(others); },
               [this](std::string_view text) {
                   others = parse_jobs(text);
               }});
    table.add_text("workload.placement", placement, "packed", "packed, spread, random or a file",
                   "Which host each rank runs on. A file lists them in the order of the ranks");
    table.add("workload.compute_scale", compute_scale, {0, kMostSlowness},
              "Computation takes so many times as long as the trace says");
    table.add({"workload.stragglers", "Ranks whose computation takes so many times as long again",
               "none, or RANK:FACTOR, as in 3:1.5,7:2", [this] { return text_of(stragglers); },
               [this](std::string_view text) {
                   stragglers = parse_stragglers(text);
               }});
}

bool PlayerOptions::is_mpi_setting(std::string_view key) {
    constexpr auto kKeys = std::to_array<std::string_view>(
        {"player.transport", "player.eager_limit", "player.send_depth", "player.receive_depth",
         "collective.chunk", "collective.slice", "collective.launch", "collective.reduction_rate",
         "collective.prefers_hierarchy", "collective.hop_estimate"});
    return std::ranges::count(kKeys, key) > 0;
}

void PlayerOptions::declare(ParameterTable& table) {
    table.add_choice("player.library", library, {"auto", "nccl", "mpi"},
                     "The software that turns collectives and messages into verbs. auto is nccl "
                     "with --server or --nccl, unless the run asks for what only mpi has");
    table.add_choice("player.transport", transport, {"rc", "tcp"},
                     "RDMA, or the kernel's TCP on Ethernet");
    table.add("player.eager_limit", eager_limit, {Bytes{0}, Bytes::mib(64)},
              "Messages up to this size go as one SEND, and longer ones by rendezvous");
    table.add("player.qps", qps, {1, 32}, "QPs to a peer that each long message is striped over");
    table.add("player.send_depth", send_depth, {1, 4096}, "WQEs in each send queue");
    table.add("player.receive_depth", receive_depth, {1, 65536},
              "Buffers in each host's shared receive queue");
    table.add(
        "player.trigger_delay", trigger_delay, {Time{}, Time::seconds(1)},
        "From a trigger firing until its flows start. auto, and the least, is a cable's latency");
    collectives.declare(table);
    nccl.declare(table);
}

}  // namespace hcasim::traces
