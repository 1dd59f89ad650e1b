#include "fabric/plan/chips.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::fabric {
namespace {

/// What a switch's cables ask of it.
struct Demand {
    /// At a chip's full rate, so that split ports count in part.
    double ports = 0;
    double gbps = 0;
};

double in_gbps(Rate rate) {
    return static_cast<double>(rate.bits_per_second()) / 1e9;
}

std::vector<Demand> demands_of(const Plan& plan, const SwitchProfile& chip) {
    std::vector<Demand> demands(plan.topology.switch_count());
    for (const Cable& cable : plan.topology.cables) {
        const Rate rate = plan.rate_of(cable);
        const std::uint64_t fitting = chip.port_rate.bits_per_second() / rate.bits_per_second();
        const std::uint64_t split = std::clamp<std::uint64_t>(fitting, 1, chip.most_split);
        for (const CableEnd end : {cable.first, cable.second}) {
            if (end.is_switch() && cable.is_used()) {
                Demand& demand = demands[end.node];
                demand.ports += 1 / static_cast<double>(std::bit_floor(split));
                demand.gbps += in_gbps(rate);
            }
        }
    }
    return demands;
}

/// Each tier but the last has half of its ports down and half up.
std::uint64_t chips_in_chassis(std::uint64_t ports, std::uint64_t radix) {
    const std::uint64_t half = radix / 2;
    std::uint64_t chips = divide_up(ports, radix);
    for (std::uint64_t reach = radix; reach < ports; reach *= half) {
        chips += divide_up(ports, half);
    }
    return chips;
}

}  // namespace

std::vector<Chips> chips_of(const Plan& plan) {
    const Parameters& parameters = plan.parameters;
    const SwitchProfile& chip = kSwitchProfiles.at(parameters.switch_profile);
    const bool is_named = parameters.switch_profile != 0;
    const std::uint32_t radix = parameters.radix();
    std::vector<Chips> all;
    for (const Demand& demand : demands_of(plan, chip)) {
        if (plan.topology.switches[all.size()].is_inner()) {
            all.push_back({.count = 0});
            continue;
        }
        const auto ports = static_cast<std::uint64_t>(std::ceil(demand.ports));
        if (ports > radix && (is_named || parameters.switch_radix)) {
            throw InputError(fmt::format(
                "{}: {} of {} needs {} ports, and {} has {}. Use smaller switches, or leave out {}",
                parameters.switch_radix ? "switch.radix" : "--switch",
                printable(plan.topology.switches[all.size()].name), printable(plan.topology.spec),
                ports, is_named ? chip.name : "a chip", radix,
                parameters.switch_radix ? "switch.radix" : "--switch"));
        }
        // A file's switches exist, so each is one whatever its size.
        const bool is_chassis = plan.topology.format == "generated";
        const std::uint64_t count =
            is_chassis ? chips_in_chassis(std::max<std::uint64_t>(ports, 1), radix) : 1;
        const double mean_gbps = demand.gbps / std::max(demand.ports, 1.0);
        const double port_gbps = std::max(in_gbps(chip.port_rate), mean_gbps);
        all.push_back({count, static_cast<double>(std::max(count * radix, ports)) * port_gbps});
    }
    return all;
}

}  // namespace hcasim::fabric
