#include "traces/player/nccl/wire_rules.h"

#include <cmath>

namespace hcasim::traces::nccl {

WireRules::WireRules(const System& system, const PlayerSettings& settings)
    : m_variables(system.options.variables),
      m_mtu(settings.mtu),
      m_routes_adaptively(m_variables.adaptive_routing == 2 ? settings.is_infiniband
                                                            : m_variables.adaptive_routing == 1),
      m_flushes(system.flushes()) {}

/// Parts are whole lines of LL128, each of which must land at once.
std::pair<std::uint32_t, std::uint32_t> WireRules::part_of(std::uint64_t bytes,
                                                           std::uint32_t part) const {
    const std::uint64_t longest = round_up(divide_up(bytes, parts()), 128);
    const std::uint64_t offset = std::min(part * longest, bytes);
    return {static_cast<std::uint32_t>(offset),
            static_cast<std::uint32_t>(std::min(longest, bytes - offset))};
}

Traffic WireRules::traffic_of(const Route& route, const Slice& slice, bool is_outward) const {
    Traffic traffic;
    traffic.messages = is_outward && slice.bytes > 0 ? 1 : 0;
    if (!route.is_far) {
        // A read through the switch makes the other GPUs send.
        double share = 0;
        for (const Load& load : route.loads) {
            share += load.is_outward ? load.share : 0;
        }
        traffic.near_bytes = std::llround(share * static_cast<double>(slice.bytes));
        traffic.bytes = traffic.near_bytes;
        return traffic;
    }
    if (!is_outward) {
        return traffic;
    }
    const std::uint64_t wire = slice.wire_bytes();
    traffic.bytes = slice.bytes;
    traffic.far_bytes = wire;
    traffic.relayed_messages = route.is_relayed ? 1 : 0;
    if (route.id.kind == Port::Kind::collnet) {
        traffic.packets = divide_up(wire, m_mtu);
        traffic.protocol_messages = wire == 0 ? 1 : 0;
        return traffic;
    }
    for (std::uint32_t part = 0; part < parts(); ++part) {
        const std::uint32_t length = part_of(wire, part).second;
        traffic.packets += divide_up(length, m_mtu);
        traffic.protocol_messages += (length == 0 ? 1 : 0) + (parts_immediate(wire) ? 1 : 0);
    }
    const std::uint32_t flushed_bytes = flushes(slice.protocol, wire) ? 1 : 0;
    traffic.protocol_messages += 1 + flushed_bytes;
    traffic.far_bytes += kClearToSendBytes + flushed_bytes;
    return traffic;
}

Traffic WireRules::traffic_of_loop(const Routine& routine, std::uint64_t loop,
                                   std::span<const Route> ins, std::span<const Route> outs) const {
    Traffic total;
    for (std::uint32_t number = 0; number < routine.steps; ++number) {
        const Step step = routine.step(loop, number);
        for (std::uint32_t part = 0; part < routine.format.slices; ++part) {
            const Slice slice{routine.format.protocol,
                              routine.format.slice_of(step, part).extent.total()};
            for (std::size_t port = 0; port < ins.size(); ++port) {
                total.add(traffic_of(ins[port], slice, false), step.receives_from(port) ? 1 : 0);
            }
            for (std::size_t port = 0; port < outs.size(); ++port) {
                total.add(traffic_of(outs[port], slice, true), step.sends_to(port) ? 1 : 0);
            }
        }
    }
    return total;
}

Traffic WireRules::traffic_of(const Planner& planner, const Plan& plan) const {
    Traffic total;
    for (const std::uint32_t rank : plan.layout().members.ranks) {
        for (const Routine& routine : plan.routines(rank)) {
            const std::vector<Route> ins = planner.routes_of(plan, rank, routine, false);
            const std::vector<Route> outs = planner.routes_of(plan, rank, routine, true);
            // Only the last loop differs.
            total.add(traffic_of_loop(routine, routine.loops - 1, ins, outs));
            if (routine.loops > 1) {
                total.add(traffic_of_loop(routine, 0, ins, outs),
                          static_cast<std::int64_t>(routine.loops - 1));
            }
        }
    }
    return total;
}

}  // namespace hcasim::traces::nccl
