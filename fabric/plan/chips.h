#pragma once

#include "fabric/plan/plan.h"

namespace hcasim::fabric {

/// The switch chips that one switch of a topology is built from.
struct Chips {
    std::uint64_t count = 1;
    /// The total rate of all the chips' ports, whether cabled or not.
    double gbps = 0;
};

/// The chips of each switch. A generated switch with more ports than a chip is a chassis: a folded
/// Clos of chips. Throws InputError instead if the user has named the chip or its radix.
std::vector<Chips> chips_of(const Plan& plan);

}  // namespace hcasim::fabric
