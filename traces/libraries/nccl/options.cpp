#include "traces/libraries/nccl/options.h"

#include "models/base/parameters.h"

namespace hcasim::traces::nccl {

void Options::declare(ParameterTable& table) {
    table.add(
        {"nccl.variables", "NCCL's environment variables. The real environment is never read",
         "none, or words such as NCCL_ALGO=Tree",
         [this] { return ParameterValue{variables.given.empty() ? "none" : variables.text()}; },
         [this](std::string_view text) {
             variables = Variables::parse(text);
         }});
    table.add_choice("nccl.generation", generation, {"ampere", "hopper", "blackwell"},
                     "The GPU's generation, which picks the figures that NCCL's tuner uses");
    table.add_choice("nccl.processor", processor, {"intel", "amd", "grace"},
                     "The server's CPU, which picks some of the tuner's figures too");
    table.add("nccl.multiprocessors", multiprocessors, {1, 4096},
              "A GPU's SMs. When more channels than this are at work, they all slow down");
    table.add("nccl.launch", launch, {Time{}, Time::seconds(1)},
              "The time to start a kernel, and to end it");
    table.add("nccl.channel_launch", channel_launch, {Time{}, Time::ms(1)},
              "What each channel after the first adds to that");
    table.add("nccl.channel_rate", channel_rate, {Rate::gbps(1), Rate::gbps(100'000)},
              "The rate at which one channel's threads load data, and also store it");
    table.add("nccl.unevenness", unevenness, {1, 100},
              "A slice gets from 1/X to X times an even share of a busy scale-up link");
    table.add("nccl.fence", fence, {Time{}, Time::ms(1)},
              "The Simple protocol's barrier and memory fence, after each slice that it sends");
    table.add("nccl.proxy_start", proxy_start, {Time{}, Time::ms(1)},
              "The proxy thread's time to take up an operation on a connection");
    table.add("nccl.proxy_post", proxy_post, {Time{}, Time::ms(1)},
              "Its time to post a message, beyond the driver's");
    table.add("nccl.flag_latency", flag_latency, {Time{}, Time::ms(1)},
              "From the GPU's write of a counter until the proxy thread sees it, and the reverse");
}

}  // namespace hcasim::traces::nccl
