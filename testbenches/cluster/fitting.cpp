#include "testbenches/fitting.h"

#include <fmt/format.h>

#include "fabric/checks/check.h"
#include "fabric/plan/round_trip.h"
#include "models/transport/attributes.h"
#include "testbenches/fast/skipping.h"

namespace hcasim::bench {
namespace {

/// A job needs only its own pairs, so its servers may lie on several rails that no switch joins.
Workload::Pairs pairs_to_join(const Config& config, const Workload& workload, std::uint32_t hosts) {
    if (config.fabric.island.hosts == fabric::kNone && config.background.pairs.empty() &&
        !config.fabric.sm.bring_up) {
        return workload.pairs();
    }
    Workload::Pairs all;
    for (std::uint32_t host = 1; host < hosts; ++host) {
        all.emplace_back(0, host);
    }
    return all;
}

/// One round trip's packets are in flight, and as many again while a lost one is mended.
std::uint32_t selective_window_for(const hca::Parameters& adapter, Time round_trip) {
    const std::uint64_t packets = 2 * adapter.total_rate().bytes_in(round_trip) / adapter.link.mtu;
    return std::bit_ceil(static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
        packets, transport::kLeastSelectiveWindow, transport::kMostSelectiveWindow)));
}

std::vector<fabric::Finding> fit_island(Config& config, const Workload& workload,
                                        std::uint32_t all_hosts) {
    // For the adapters at both ends.
    constexpr Time kAdaptersRoundTrip = Time::us(2);
    const std::uint32_t hosts = config.end_ports(all_hosts);
    const fabric::Plan plan = config.plan();
    plan.check_hosts(hosts);
    if (plan.limits_pairs(hosts)) {
        plan.check_pairs(pairs_to_join(config, workload, hosts));
    }
    const fabric::Usage usage = config.usage(hosts);
    if (plan.confines_to_leaves() && !usage.markings.empty()) {
        for (const auto& [source, destination] : workload.pairs()) {
            if (const std::optional<std::string> why = plan.why_unreachable(source, destination)) {
                throw InputError(
                    fmt::format("--net: {}. Use --net roce, or --set fabric.layer2=fabric", *why));
            }
        }
    }
    congestion::Parameters& congestion = config.hca.congestion;
    std::optional<std::uint32_t>& window = config.hca.core.selective_window;
    const bool is_uet = plan.link.framing.is_uet();
    const bool lacks_round_trip =
        !congestion.base_round_trip && (congestion.signals().round_trips || is_uet);
    const bool lacks_window = !window && (config.policy.recovery == HCA_SELECTIVE || is_uet);
    if (lacks_round_trip || lacks_window) {
        const Time round_trip = fabric::longest_round_trip(plan, hosts).time + kAdaptersRoundTrip;
        if (lacks_round_trip) {
            congestion.base_round_trip = round_trip;
        }
        if (lacks_window) {
            window = selective_window_for(config.hca, round_trip);
        }
    }
    return fabric::check(plan, usage, false);
}

void check_no_pair_crosses(const Config& config, const Workload& workload) {
    for (const auto& [source, destination] : workload.pairs()) {
        if (&config.island_of(source) != &config.island_of(destination)) {
            throw InputError(fmt::format(
                "islands.gateways: there is none, and hosts {} and {} are on different islands",
                source, destination));
        }
    }
}

}  // namespace

std::vector<fabric::Finding> fit_fabric(Config& config, Workload& workload) {
    const std::uint32_t hosts = config.background.hosts_beside(workload.hosts());
    if (config.fast && workload.jobs().empty()) {
        throw InputError("--fast is for replay, train, collective and traffic");
    }
    if (config.fast) {
        check_fast(config);
    }
    config.overrides.check_hosts(hosts);
    config.rtl.hosts.among(hosts, "rtl.hosts");
    config.firmware.hosts_among(hosts);
    config.settle_topology(hosts);
    workload.fit(config);
    std::vector<fabric::Finding> findings = fit_island(config, workload, hosts);
    for (Config& other : config.roce_island) {
        const std::vector<fabric::Finding> more = fit_island(other, workload, hosts);
        findings.insert(findings.end(), more.begin(), more.end());
        // Both ends of a connection must agree on it.
        std::optional<std::uint32_t>& window = config.hca.core.selective_window;
        window = std::max(window, other.hca.core.selective_window);
        other.hca.core.selective_window = window;
    }
    if (config.islands.is_mixed && config.islands.gateways == 0) {
        check_no_pair_crosses(config, workload);
    }
    return findings;
}

}  // namespace hcasim::bench
