#include "testbenches/workloads/skipping.h"

#include <fmt/format.h>

#include <cmath>

#include "fabric/plan/round_trip.h"
#include "models/transport/attributes.h"

namespace hcasim::bench {
namespace {

using FlatCounters = std::array<std::uint64_t, sizeof(ClusterCounters) / sizeof(std::uint64_t)>;

traces::Gauges gauges_of(Cluster& cluster) {
    const ClusterCounters counters = cluster.counters();
    const auto flat = std::bit_cast<FlatCounters>(counters);
    traces::Gauges gauges{std::valarray<double>(flat.size())};
    std::ranges::transform(flat, std::begin(gauges.counters),
                           [](std::uint64_t count) { return static_cast<double>(count); });
    gauges.congestion_signals = counters.fabric.switches.marked + counters.fabric.switches.trimmed +
                                counters.fabric.link.tx_pause;
    for (const auto& [cause, count] : counters.drops_by_cause()) {
        gauges.drops += count;
    }
    for (std::size_t island = 0; island < cluster.islands(); ++island) {
        gauges.awaits_change = gauges.awaits_change || !cluster.fabric(island).has_settled();
    }
    return gauges;
}

}  // namespace

void check_fast(const Config& config) {
    const auto needs = std::to_array<std::pair<bool, const char*>>({
        {config.payload, "--payload"},
        {config.check_protocol, "--check"},
        {config.explain, "--explain"},
        {!config.rtl.blocks.empty(), "--rtl"},
        {!config.firmware.program.empty(), "--firmware"},
        {config.hca.faults.loss > 0, "--loss"},
        {!config.hca.faults.rules.empty(), "--fault"},
        {config.uses_tcp(), "--transport tcp"},
    });
    for (const auto& [is_given, option] : needs) {
        if (is_given) {
            throw InputError(
                fmt::format("--fast leaves packets out, and {} needs every one", option));
        }
    }
}

traces::Ledger ledger_for(const traces::Clock& clock, Cluster& cluster, const Config& config) {
    traces::Ledger ledger(
        clock, [&cluster] { return gauges_of(cluster); },
        transport::ack_timeout(config.policy.timeout) * 2);
    for (std::size_t island = 0; island < cluster.islands(); ++island) {
        const Time round_trip =
            fabric::longest_round_trip(cluster.plan(island),
                                       config.all_islands()[island]->end_ports(cluster.hosts()))
                .time;
        ledger.bytes_in_a_round_trip +=
            std::llround(round_trip.in_seconds() *
                         static_cast<double>(config.hca.link.rate.bits_per_second()) / 8);
    }
    return ledger;
}

void add_skipped(const traces::Ledger& ledger, const traces::Clock& clock, Result& result) {
    FlatCounters flat{};
    std::ranges::transform(std::begin(ledger.counters), std::end(ledger.counters), flat.begin(),
                           [](double count) { return std::llround(std::max(count, 0.0)); });
    auto skipped = std::bit_cast<ClusterCounters>(flat);

    // These are known exactly.
    const traces::Traffic& traffic = ledger.traffic;
    const std::uint64_t bytes = traffic.bytes + ledger.bytes_of_messages;
    hca::Counters& adapters = skipped.hca;
    adapters.tx_data_packets = traffic.packets + traffic.protocol_messages;
    adapters.rx_data_packets = adapters.tx_data_packets;
    adapters.tx_data_bytes = traffic.far_bytes;
    adapters.rx_data_bytes = adapters.tx_data_bytes;
    result.counters.add(skipped);
    result.messages += traffic.messages;
    result.bytes += traffic.bytes;
    result.protocol_messages += traffic.protocol_messages;
    if (result.scale_up_bytes) {
        *result.scale_up_bytes += traffic.near_bytes;
    }
    result.fast = {bytes,        traffic.packets, ledger.phases_reused, ledger.time_reused,
                   ledger.skips, clock.skipped()};
}

}  // namespace hcasim::bench
