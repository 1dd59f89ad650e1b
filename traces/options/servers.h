#pragma once

#include <string>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::traces {

/// Groups consecutive hosts into servers. Each host is then a GPU with its own adapter, and a
/// scale-up network joins the GPUs of a server.
struct ServerOptions {
    enum class Preset : std::uint8_t { none, a100, h100, h200, b200, nvl72, gb300, ualink };

    Preset preset = Preset::none;
    std::uint32_t gpus = 1;
    std::uint32_t gpus_per_adapter = 1;
    Rate rate = Rate::gbps(3600);
    double efficiency = 0.8;
    Time latency = Time::ns(700);
    bool reduces = false;
    double reduction_efficiency = 0.85;

    void declare(ParameterTable& table);
    /// The preset's settings, as TOML.
    std::string preset_settings() const;
    /// Whether the preset's InfiniBand ships with adaptive routing. NVIDIA's subnet manager
    /// defaults to the engine ar_updn (InfiniBand Cluster Bring-up Procedure, "Adaptive Routing").
    /// NCCL uses that by default on InfiniBand, and not on RoCE (src/transport/net_ib/init.cc).
    bool routes_infiniband_adaptively() const { return preset != Preset::none; }
};

}  // namespace hcasim::traces
