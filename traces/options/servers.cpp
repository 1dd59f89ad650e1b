#include "traces/options/servers.h"

#include <array>

#include "models/base/parameters.h"

namespace hcasim::traces {
namespace {

// NCCL's own, from IB_TIMEOUT and IB_RETRY_CNT in its src/transport/net_ib/connect.cc.
constexpr std::string_view kNccl = R"(
transport.timeout = 20
transport.retry_count = 7
)";

// Counts and rates are the vendors' published ones. Reducing reads two buffers and writes one, so
// its rate is a third of the memory's bandwidth. Latencies are assumed.

constexpr std::string_view kA100 = R"(
nic.profile = "cx6"
workload.gpu = true
server.gpus = 8
scale_up.rate = "2400G"
scale_up.efficiency = 0.8  # assumed to be as on the H200
collective.chunk = "512KiB"
collective.launch = "20us"  # fitted: short all-reduces on two servers take 37 to 42 us
collective.reduction_rate = "4100G"
)";

constexpr std::string_view kH100 = R"(
nic.profile = "cx7"
workload.gpu = true
server.gpus = 8
scale_up.rate = "3600G"
scale_up.efficiency = 0.82  # fitted: a ring inside an H200 server gives 368 GB/s
collective.chunk = "512KiB"
collective.launch = "20us"  # as on the A100
collective.reduction_rate = "8900G"
collective.prefers_hierarchy = true
)";

constexpr std::string_view kNvl72 = R"(
nic.profile = "cx7"
workload.gpu = true
server.gpus = 72
scale_up.rate = "7200G"
scale_up.efficiency = 0.93  # fitted: one rack's 8 GiB all-reduce, which its switches help with
collective.chunk = "512KiB"
collective.launch = "20us"  # as on the A100
collective.reduction_rate = "21300G"
collective.prefers_hierarchy = true
)";

// No product has been measured. The specification has four lanes of 200G to a station, and allows
// 1,024 accelerators. A pod of 64 with nine stations each is an assumption, as is all the rest.
constexpr std::string_view kUalink = R"(
nic.profile = "cx7"
workload.gpu = true
server.gpus = 64
scale_up.rate = "7200G"
scale_up.efficiency = 0.82
scale_up.latency = "500ns"
collective.chunk = "512KiB"
collective.launch = "20us"
collective.reduction_rate = "21300G"
collective.prefers_hierarchy = true
)";

}  // namespace

void ServerOptions::declare(ParameterTable& table) {
    table.add_choice("server.preset", preset, {"none", "a100", "h100", "nvl72", "ualink"},
                     "GPU servers. It sets the defaults of the adapter, the scale-up network and "
                     "the collectives");
    table.add("server.gpus", gpus, {1, 1024},
              "Hosts that share a scale-up network. Each is a GPU with an adapter");
    table.add("scale_up.rate", rate, {Rate::gbps(1), Rate::gbps(100'000)}, "Of each GPU, each way");
    table.add("scale_up.efficiency", efficiency, {0.01, 1}, "The share of that which carries data");
    table.add("scale_up.latency", latency, {Time::ns(1), Time::ms(1)}, "From one GPU to another");
}

std::string ServerOptions::preset_settings() const {
    constexpr std::array kSettings{std::string_view{}, kA100, kH100, kNvl72, kUalink};
    const std::string own(kSettings[static_cast<std::size_t>(preset)]);
    return preset == Preset::none ? own : own + std::string(kNccl);
}

}  // namespace hcasim::traces
