#pragma once

#include <utility>
#include <vector>

#include "fabric/fabric.h"
#include "host_if/platform/dma_path.h"
#include "models/hca/counters.h"
#include "models/link/faults.h"
#include "models/pcie/link.h"

namespace hcasim::bench {

/// Every counter of a cluster, summed over its hosts and switches.
struct ClusterCounters {
    void add(const ClusterCounters& more);
    /// The dropped packets, by the JSON key of each cause.
    std::vector<std::pair<const char*, std::uint64_t>> drops_by_cause() const;

    hca::Counters hca;
    pcie::Counters pcie;
    fabric::FabricCounters fabric;
    link::FaultCounters faults;
    host::Counters host;
};

}  // namespace hcasim::bench
