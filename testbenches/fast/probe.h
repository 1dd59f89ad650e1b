#pragma once

#include <array>

#include "fabric/flows/flow_network.h"
#include "testbenches/config/config.h"

namespace hcasim::bench {

/// From the posting of a message, in nanoseconds. Its bytes' time at the adapter's rate, and the
/// latency of its cables and switches, are left out.
struct Latencies {
    /// Its first and last bytes are in the receiver's memory.
    double first_landed = 0;
    double landed = 0;
    /// Each end's CQE is.
    double received = 0;
    double acknowledged = 0;
};

/// What the flow tier takes from short runs of the packet model.
struct AdapterProbe {
    static constexpr std::array<std::uint32_t, 7> kSizes{0,        64,       1 << 10,  4 << 10,
                                                         16 << 10, 64 << 10, 256 << 10};

    /// `bytes` is what the workload will send. Empty if a trial fails.
    static std::optional<AdapterProbe> run(const Config& config, double bytes);

    Latencies latencies_of(std::uint32_t bytes, bool is_inline) const;

    /// False if the workload is too short to repay the trials, which are then not all made.
    bool is_worth_it = true;
    fabric::FlowAdapter adapter;
    /// The rate that one QP reaches by itself.
    double rate_of_one = 0;
    Latencies of_inline;
    std::array<Latencies, kSizes.size()> by_size;
};

}  // namespace hcasim::bench
