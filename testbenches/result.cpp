#include "testbenches/result.h"

#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include "testbenches/config_file.h"
#include "testbenches/counters_json.h"

namespace hcasim::bench {
namespace {

using Json = nlohmann::ordered_json;

Json packets_of(const Result& result) {
    const ClusterCounters& counters = result.counters;
    // A run that was cut short may have posted protocol messages that had not left.
    const std::uint64_t sent = counters.hca.tx_data_packets;
    return {{"data", sent - std::min(sent, result.protocol_messages)},
            {"protocol", std::min(sent, result.protocol_messages)},
            {"acknowledgements", counters.hca.tx_acknowledgements},
            {"retransmitted", counters.hca.tx_retransmitted_packets},
            {"dropped", counters.link.rx_buffer_discards + counters.faults.injected_drops +
                            counters.hca.rx_icrc_errors + counters.unroutable},
            {"dropped_by_cause",
             {{"buffer_full", counters.link.rx_buffer_discards},
              {"injected", counters.faults.injected_drops},
              {"corrupt", counters.hca.rx_icrc_errors},
              {"no_route", counters.unroutable}}},
            // No switch marks packets, so there is nothing to notify.
            {"ecn_marked", 0},
            {"cnp", 0},
            {"pause", counters.link.tx_pause}};
}

Json rows_of(const Result& result) {
    Json rows = Json::array();
    for (const ResultRow& row : result.rows) {
        Json json{{"bytes", row.bytes}, {"iterations", row.iterations}};
        for (const auto& [key, value] : row.figures) {
            json[key] = value;
        }
        if (!row.qp_gbps.empty()) {
            json["qp_gbps"] = row.qp_gbps;
        }
        if (row.explanation) {
            json["explain"] = to_json(*row.explanation);
        }
        rows.push_back(json);
    }
    return rows;
}

Json mismatch_of(const rtl::Mismatch& mismatch) {
    return {{"time_ns", mismatch.time ? Json(mismatch.time->in_ns()) : Json()},
            {"host", mismatch.host},
            {"block", mismatch.block},
            {"qp", mismatch.qp ? Json(*mismatch.qp) : Json()},
            {"packet", mismatch.packet},
            {"command", mismatch.command},
            {"field", mismatch.field},
            {"model", mismatch.model_value},
            {"rtl", mismatch.rtl_value},
            {"events", mismatch.events}};
}

Json rtl_of(const rtl::Report& report) {
    std::uint64_t cycles = 0;
    std::uint64_t compared = 0;
    Json blocks = Json::object();
    for (const rtl::BlockTotals& block : report.blocks) {
        cycles += block.cycles;
        compared += block.compared;
        blocks[block.block] = {{"module", block.module},
                               {"cycles", block.cycles},
                               {"commands", block.commands},
                               {"compared", block.compared}};
    }
    Json json{{"cycles", cycles},
              {"compared", compared},
              {"mismatches", report.mismatch ? 1 : 0},
              {"blocks", blocks}};
    if (report.mismatch) {
        json["mismatch"] = mismatch_of(*report.mismatch);
    }
    return json;
}

Json own_cost() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](timeval time) {
        return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    };
    return {{"cpu_s", seconds(usage.ru_utime) + seconds(usage.ru_stime)},
            {"peak_rss_mib", static_cast<double>(usage.ru_maxrss) / 1024}};
}

}  // namespace

Json to_json(const Result& result, const Config& config) {
    constexpr std::array kStatusNames{"ok", "failed", "stalled"};
    Json json{{"format_version", kResultFormatVersion},
              {"status", kStatusNames[static_cast<std::size_t>(result.status)]},
              {"interrupted", result.interrupted},
              {"problems", result.problems},
              {"notes", result.notes},
              {"net", to_string(config.nets.front())},
              {"sim_time_ns", result.sim_time.in_ns()},
              {"ranks", result.ranks},
              {"messages", result.messages},
              {"bytes", result.bytes}};
    if (result.breakdown) {
        json["compute_ns"] = result.breakdown->compute.in_ns();
        json["exposed_communication_ns"] = result.breakdown->exposed_communication.in_ns();
    }
    if (result.latency.count() > 0) {
        json["message_latency_ns"] = {{"p50", result.latency.percentile(0.5).in_ns()},
                                      {"p99", result.latency.percentile(0.99).in_ns()},
                                      {"p999", result.latency.percentile(0.999).in_ns()},
                                      {"max", result.latency.max().in_ns()}};
    }
    json["packets"] = packets_of(result);
    json["results"] = rows_of(result);
    if (result.records) {
        json["records"] = script::to_json(*result.records);
    }
    if (result.explanation) {
        json["explain"] = to_json(*result.explanation);
    }
    if (config.payload) {
        json["payload"] = {{"verified_bytes", result.payload.verified_bytes},
                           {"mismatches", result.payload.mismatches}};
    }
    if (result.violations) {
        json["violations"] = *result.violations;
    }
    if (result.rtl) {
        json["rtl"] = rtl_of(*result.rtl);
    }
    add_counters(json["counters"], result.counters.link);
    add_counters(json["counters"], result.counters.hca);
    add_counters(json["counters"], result.counters.pcie);
    add_counters(json["counters"], result.counters.host);
    add_counters(json["counters"], result.counters.faults);
    json["events"] = result.events;
    json["config"] = to_json(config);
    json["host"] = own_cost();
    return json;
}

}  // namespace hcasim::bench
