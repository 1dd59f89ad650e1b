#include "traces/options/servers.h"

#include <array>

#include "models/base/parameters.h"

namespace hcasim::traces {
namespace {

// The timeout and the retries are NCCL's own, from src/transport/net_ib/connect.cc.
constexpr std::string_view kEveryPreset = R"(
workload.gpu = true
collective.chunk = "512KiB"
collective.launch = "20us"  # fitted: short all-reduces on two A100 servers take 37 to 42 us
transport.timeout = 20
transport.retry_count = 7
)";

// Counts and rates are the vendors' published ones. Each value that is marked as fitted was fitted
// to the sets that testbenches/validation/measured/nccl.toml marks so. The collective.* values are
// the MPI library's. Reducing reads two buffers and writes one, so its rate is a third of the
// memory's bandwidth. GpuOptions has an H100's gpu.* values, and the source of the efficiencies.

constexpr std::string_view kA100 = R"(
nic.profile = "cx6"
server.gpus = 8
scale_up.rate = "2400G"
scale_up.efficiency = 0.8  # NCCL's own figure: 20 of a link's 25 GB/s
scale_up.latency = "810ns"  # fitted
nccl.generation = "ampere"
nccl.processor = "amd"
nccl.multiprocessors = 108
nccl.launch = "10us"  # fitted
nccl.channel_rate = "235G"  # fitted
nccl.fence = "7us"  # fitted
nccl.proxy_start = "2.4us"  # fitted
nccl.flag_latency = "3us"  # fitted
collective.reduction_rate = "4100G"
gpu.tflops = 312
gpu.fp8_tflops = 0
gpu.memory_gbs = 2039
gpu.matmul_efficiency = 0.869
)";

constexpr std::string_view kH100 = R"(
nic.profile = "cx7"
server.gpus = 8
scale_up.rate = "3600G"
scale_up.efficiency = 0.828  # fitted
scale_up.latency = "750ns"  # fitted
scale_up.reduces = true
scale_up.reduction_efficiency = 0.855  # fitted
nccl.generation = "hopper"
nccl.multiprocessors = 132
nccl.launch = "5us"  # fitted
nccl.channel_rate = "365G"  # fitted
nccl.fence = "3.5us"  # fitted
nccl.flag_latency = "2.5us"  # fitted
collective.reduction_rate = "8900G"
collective.prefers_hierarchy = true
)";

constexpr std::string_view kH200 = R"(
nic.profile = "cx7"
server.gpus = 8
scale_up.rate = "3600G"
scale_up.efficiency = 0.828  # fitted
scale_up.latency = "750ns"  # fitted
scale_up.reduces = true
scale_up.reduction_efficiency = 0.855  # fitted
nccl.generation = "hopper"
nccl.multiprocessors = 132
nccl.launch = "6us"  # fitted
nccl.channel_rate = "400G"  # fitted
nccl.fence = "3.5us"  # fitted
nccl.flag_latency = "2.5us"  # fitted
collective.reduction_rate = "12800G"
collective.prefers_hierarchy = true
gpu.memory = "141GiB"
gpu.memory_gbs = 4800
gpu.fp8_efficiency = 0.734
)";

constexpr std::string_view kB200 = R"(
nic.profile = "cx7"
server.gpus = 8
scale_up.rate = "7200G"
scale_up.efficiency = 0.775  # fitted
scale_up.latency = "1.2us"  # fitted
scale_up.reduces = true
scale_up.reduction_efficiency = 0.8  # fitted
nccl.generation = "blackwell"
nccl.multiprocessors = 148
nccl.launch = "8.3us"  # fitted
nccl.channel_rate = "445G"  # fitted
nccl.fence = "4.4us"  # fitted
nccl.flag_latency = "2.2us"  # fitted
collective.reduction_rate = "21300G"
collective.prefers_hierarchy = true
gpu.tflops = 2250
gpu.fp8_tflops = 4500
gpu.memory = "180GiB"
gpu.memory_gbs = 8000
gpu.matmul_efficiency = 0.776
gpu.fp8_efficiency = 0.763
)";

constexpr std::string_view kNvl72 = R"(
nic.profile = "cx7"
server.gpus = 72
scale_up.rate = "7200G"
scale_up.efficiency = 0.79  # fitted
scale_up.latency = "1.15us"  # fitted
scale_up.reduces = true
scale_up.reduction_efficiency = 0.66  # fitted
nccl.generation = "blackwell"
nccl.processor = "grace"
nccl.multiprocessors = 152
nccl.launch = "9us"  # fitted
nccl.channel_rate = "445G"  # fitted
nccl.fence = "4.2us"  # fitted
nccl.flag_latency = "2.2us"  # fitted
collective.reduction_rate = "21300G"
collective.prefers_hierarchy = true
gpu.tflops = 2500
gpu.fp8_tflops = 5000
gpu.memory = "186GiB"
gpu.memory_gbs = 8000
gpu.matmul_efficiency = 0.729
gpu.fp8_efficiency = 0.723
)";

constexpr std::string_view kGb300 = R"(
nic.profile = "cx8"
server.gpus = 72
scale_up.rate = "7200G"
scale_up.efficiency = 0.79  # fitted
scale_up.latency = "1.15us"  # fitted
scale_up.reduces = true
scale_up.reduction_efficiency = 0.72  # fitted
nccl.generation = "blackwell"
nccl.processor = "grace"
nccl.multiprocessors = 152
nccl.launch = "9us"  # fitted
nccl.channel_rate = "445G"  # fitted
nccl.fence = "4.2us"  # fitted
nccl.flag_latency = "2.2us"  # fitted
collective.reduction_rate = "21300G"
collective.prefers_hierarchy = true
gpu.tflops = 2500
gpu.fp8_tflops = 5000
gpu.memory = "288GiB"
gpu.memory_gbs = 8000
gpu.matmul_efficiency = 0.729
gpu.fp8_efficiency = 0.723
)";

// No product has been measured. The specification has four lanes of 200G to a station, and allows
// 1,024 accelerators. A pod of 64 with nine stations each is an assumption, as is all the rest.
constexpr std::string_view kUalink = R"(
nic.profile = "cx7"
server.gpus = 64
scale_up.rate = "7200G"
scale_up.efficiency = 0.82
scale_up.latency = "500ns"
nccl.generation = "blackwell"
nccl.channel_rate = "416G"
collective.reduction_rate = "21300G"
collective.prefers_hierarchy = true
gpu.tflops = 2250
gpu.fp8_tflops = 4500
gpu.memory = "180GiB"
gpu.memory_gbs = 8000
gpu.matmul_efficiency = 0.776
gpu.fp8_efficiency = 0.763
)";

}  // namespace

void ServerOptions::declare(ParameterTable& table) {
    table.add_choice("server.preset", preset,
                     {"none", "a100", "h100", "h200", "b200", "nvl72", "gb300", "ualink"},
                     "GPU servers. It sets the defaults of the adapter, the scale-up network and "
                     "the collectives");
    table.add("server.gpus", gpus, {1, 1024},
              "Hosts that share a scale-up network. Each is a GPU with an adapter");
    table.add("server.gpus_per_adapter", gpus_per_adapter, {1, 1024},
              "GPUs that share the adapter of the first of them. It needs the library nccl");
    table.add("scale_up.rate", rate, {Rate::gbps(1), Rate::gbps(100'000)}, "Of each GPU, each way");
    table.add("scale_up.efficiency", efficiency, {0.01, 1}, "The share of that which carries data");
    table.add("scale_up.latency", latency, {Time::ns(1), Time::ms(1)}, "From one GPU to another");
    table.add("scale_up.reduces", reduces, "The switch can add and multicast, as NVLS needs");
    table.add("scale_up.reduction_efficiency", reduction_efficiency, {0.01, 1},
              "The share of a link's data rate that the switch reaches when it does");
}

std::string ServerOptions::preset_settings() const {
    constexpr std::array kSettings{
        std::string_view{}, kA100, kH100, kH200, kB200, kNvl72, kGb300, kUalink};
    const std::string own(kSettings[static_cast<std::size_t>(preset)]);
    return preset == Preset::none ? own : own + std::string(kEveryPreset);
}

}  // namespace hcasim::traces
