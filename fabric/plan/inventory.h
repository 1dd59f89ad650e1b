#pragma once

#include "fabric/plan/plan.h"

namespace hcasim::fabric {

/// What a fabric is built from. Its power is the same busy or idle, as that of SerDes nearly is.
struct Inventory {
    /// All of a plan's switches, and the cables and adapters of its first so many hosts.
    void add(const Plan& plan, std::uint32_t hosts);

    double watts() const { return switch_watts + adapter_watts + transceiver_watts; }
    std::uint64_t transceivers() const { return ends[1] + ends[2] + ends[3]; }

    /// A chassis counts as its chips.
    std::uint64_t switches = 0;
    std::uint64_t adapters = 0;
    std::uint64_t cables = 0;
    /// By Medium.
    std::array<std::uint64_t, 4> ends{};
    double switch_watts = 0;
    double adapter_watts = 0;
    double transceiver_watts = 0;
    double cost = 0;
};

}  // namespace hcasim::fabric
