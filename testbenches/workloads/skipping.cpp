#include "testbenches/workloads/skipping.h"

#include <fmt/format.h>

#include <cmath>

#include "models/hca/pipeline/pipeline.h"
#include "models/transport/attributes.h"

namespace hcasim::bench {
namespace {

using FlatCounters = std::array<std::uint64_t, sizeof(ClusterCounters) / sizeof(std::uint64_t)>;

class ClusterHardware final : public traces::Hardware {
public:
    explicit ClusterHardware(Cluster& cluster) : m_cluster(cluster) {}

    traces::Gauges read() override {
        const ClusterCounters counters = m_cluster.counters();
        const auto flat = std::bit_cast<FlatCounters>(counters);
        traces::Gauges gauges{std::valarray<double>(flat.size())};
        std::ranges::transform(flat, std::begin(gauges.counters),
                               [](std::uint64_t count) { return static_cast<double>(count); });
        const fabric::FabricCounters& fabric = counters.fabric;
        gauges.congestion_signals =
            fabric.switches.marked + fabric.switches.trimmed + fabric.link.tx_pause;
        for (const auto& [cause, count] : counters.drops_by_cause()) {
            gauges.drops += count;
        }
        return gauges;
    }

    traces::Flight flight_of(const traces::QpPair& qps) override {
        const hca::QueuePair& sender = qp_at(qps.host, qps.qp);
        const wire::Psn received = qp_at(qps.peer_host, qps.peer_qp).responder.state().expected_psn;
        const wire::Psn sent = sender.requester.state().next_psn;
        return {received.value(), sent.precedes(received) ? 0 : sent.since(received),
                sender.packets_in_flight(),
                sender.requester.model().spare_packets(sender.send_queue()),
                sender.congested_rate.value_or(Rate{0})};
    }

    void shorten(const traces::QpPair& qps, std::uint32_t packets) override {
        hca::QueuePair& sender = qp_at(qps.host, qps.qp);
        sender.requester.model().shorten(sender.send_queue(), packets);
        qp_at(qps.peer_host, qps.peer_qp).responder.model().shorten(packets);
    }

    // Only the first island has changes.
    std::size_t changes() override { return m_cluster.fabric().incidents().size(); }
    Time time_to_change() override { return m_cluster.fabric().time_to_change(); }
    void skip(Time duration) override { m_cluster.fabric().skip(duration); }

private:
    hca::QueuePair& qp_at(std::uint32_t host, std::uint32_t number) {
        return m_cluster.hca(host).pipeline().contexts.past_or_present_qp(number);
    }

    Cluster& m_cluster;
};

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
    return {clock, std::make_unique<ClusterHardware>(cluster),
            transport::ack_timeout(config.policy.timeout) * 2};
}

void add_skipped(const traces::Ledger& ledger, const traces::Clock& clock, Result& result) {
    FlatCounters flat{};
    for (std::size_t index = 0; index < ledger.counters.size(); ++index) {
        const std::uint64_t count = std::llround(std::max(ledger.counters[index], 0.0));
        if (index >= traces::LatencyCounts::kBins) {
            flat.at(index - traces::LatencyCounts::kBins) = count;
        } else if (count > 0) {
            result.latency.add(
                std::min(traces::LatencyCounts::middle_of(index), result.latency.max()), count);
        }
    }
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
