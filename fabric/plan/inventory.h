#pragma once

#include <set>

#include "fabric/plan/plan.h"

namespace hcasim::fabric {

/// A fabric's parts, power and cost. Power does not depend on load, as is nearly true of SerDes.
struct Inventory {
    /// Adds all of a plan's switches, and the cables and adapters of its first `hosts` hosts.
    void add(const Plan& plan, std::uint32_t hosts);

    double watts() const { return switch_watts + adapter_watts + transceiver_watts; }
    std::uint64_t transceivers() const { return ends[1] + ends[2] + ends[3]; }

    /// The number of switch chips, of which a chassis has several.
    std::uint64_t switches = 0;
    std::uint64_t adapters = 0;
    std::uint64_t cables = 0;
    /// The number of cable ends of each Medium.
    std::array<std::uint64_t, 4> ends{};
    double switch_watts = 0;
    double adapter_watts = 0;
    double transceiver_watts = 0;
    double cost = 0;
    /// The keys of the prices that are 0, of parts that the fabric has.
    std::set<std::string> unpriced;
};

}  // namespace hcasim::fabric
