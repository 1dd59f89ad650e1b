#pragma once

#include "traces/libraries/nccl/variables.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::traces::nccl {

enum class Generation : std::uint8_t { ampere, hopper, blackwell };
enum class Processor : std::uint8_t { intel, amd, grace };

/// The `nccl.*` settings: the user's variables, and the speed of the GPU and of the proxy thread.
/// The defaults are an H100's.
struct Options {
    Variables variables;
    Generation generation = Generation::hopper;
    Processor processor = Processor::intel;
    std::uint32_t multiprocessors = 132;
    Time launch = Time::us(5);
    Time channel_launch;
    Rate channel_rate = Rate::gbps(365);
    /// Fitted once, for all the presets.
    double unevenness = 2.7;
    Time fence = Time::ns(3500);
    /// These two are fitted once as well. NCCL's tuner gives a proxy's step 1 to 2 us.
    Time proxy_start = Time::ns(1400);
    Time proxy_post = Time::ns(360);
    Time flag_latency = Time::ns(2500);

    void declare(ParameterTable& table);
};

/// All that NCCL knows of the cluster that it runs on.
struct System {
    /// Whether the proxy reads from the GPU before it says that data has come, to flush it there.
    bool flushes() const {
        return options.variables.flush_disable == 0 &&
               (options.generation == Generation::ampere || options.processor == Processor::grace);
    }

    Options options;
    std::uint32_t gpus_per_server = 1;
    std::uint32_t gpus_per_adapter = 1;
    /// The nominal rates of a GPU's scale-up link and of an adapter, in GB/s.
    double scale_up_gbs = 0;
    double adapter_gbs = 0;
    /// Whether the scale-up network's switches, and the fabric's, can reduce.
    bool has_nvls = false;
    bool has_sharp = false;
};

}  // namespace hcasim::traces::nccl
