#include "testbenches/results/slowdown.h"

#include <utility>

#include "fabric/network/port_paths.h"
#include "fabric/plan/round_trip.h"

namespace hcasim::bench {
namespace {

struct Timed {
    std::uint64_t bytes;
    double in_fabric_ns;
    double actual_ns;
};

std::vector<Timed> with_ideal_times(std::vector<FlowResult> flows, const fabric::Plan& plan) {
    const link::Parameters& link = plan.link;
    const std::uint32_t headers = link.framing.frame_bytes(wire::Opcode::write_middle, link.mtu) -
                                  link.mtu + link.framing.gap_bytes();
    std::ranges::stable_sort(flows, {}, &FlowResult::source);
    fabric::PortPaths paths(plan.topology, plan.up);
    std::vector<Timed> timed;
    std::vector<fabric::Reach> reach;
    std::optional<std::uint32_t> source;
    for (const FlowResult& flow : flows) {
        if (std::exchange(source, flow.source) != flow.source) {
            reach = fabric::reach_from(plan, flow.source);
        }
        const auto [one_way, slowest] = reach[flow.destination];
        const auto bits =
            static_cast<double>(8 * (flow.bytes + divide_up(flow.bytes, link.mtu) * headers));
        const std::size_t ways = plan.topology.further_ports.empty()
                                     ? 1
                                     : paths.between(flow.source, flow.destination).size();
        const auto rate =
            static_cast<double>(slowest.bits_per_second() * std::max<std::size_t>(ways, 1));
        timed.push_back(
            {flow.bytes, 2 * one_way.in_ns() + bits * 1e9 / rate, flow.duration.in_ns()});
    }
    return timed;
}

SlowdownRow summarise(std::span<const Timed> flows, double adapter_ns) {
    std::vector<double> ratios;
    ratios.reserve(flows.size());
    for (const Timed& flow : flows) {
        ratios.push_back(flow.actual_ns / (flow.in_fabric_ns + adapter_ns));
    }
    std::ranges::sort(ratios);
    const auto at = [&ratios](std::uint64_t percent) {
        return ratios[divide_up(ratios.size() * percent, 100) - 1];
    };
    return {flows.back().bytes, flows.size(), at(50), at(95), at(99), at(100)};
}

}  // namespace

std::vector<SlowdownRow> slowdown_by_size(const std::vector<FlowResult>& flows,
                                          const fabric::Plan& plan) {
    constexpr std::size_t kRows = 10;
    std::vector<Timed> timed = with_ideal_times(flows, plan);
    double adapter_ns = std::numeric_limits<double>::max();
    for (const Timed& flow : timed) {
        adapter_ns = std::min(adapter_ns, flow.actual_ns - flow.in_fabric_ns);
    }
    std::ranges::stable_sort(timed, {}, &Timed::bytes);
    std::vector<SlowdownRow> rows;
    for (std::span<const Timed> rest = timed; !rest.empty();) {
        // Flows of one size stay in one row.
        const std::uint64_t largest =
            rest[std::min(divide_up(timed.size(), kRows), rest.size()) - 1].bytes;
        const auto count =
            std::ranges::upper_bound(rest, largest, {}, &Timed::bytes) - rest.begin();
        rows.push_back(summarise(rest.first(count), adapter_ns));
        rest = rest.subspan(count);
    }
    return rows;
}

}  // namespace hcasim::bench
