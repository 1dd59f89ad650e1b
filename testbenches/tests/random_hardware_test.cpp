// Whatever the hardware's parameters, each test ends with every byte in its place.

#include <fmt/format.h>

#include "models/base/random.h"
#include "models/base/text.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

/// Each is a key and its most awkward values.
constexpr auto kAwkwardSettings = std::to_array<std::string_view>({
    "pcie.link gen1x1 gen6x16",
    "pcie.max_payload 128 4096",
    "pcie.max_read_request 128 4096",
    "pcie.completion_boundary 64",
    "pcie.read_tags 1 3 9",
    "pcie.latency 0ns 2us",
    "pcie.posted_headers 1 5",
    "pcie.posted_data 4096 5000",
    "pcie.non_posted_headers 1 3",
    "pcie.completion_headers 1 4",
    "pcie.completion_data 4096",
    "pcie_switch.adapters 1 2",
    "workload.gpu on",
    "iommu.enabled on",
    "iommu.iotlb.entries 0 1",
    "host.dma_rate 10G",
    "host.ordered_write 30ns",
    "host.relaxed_ordering on",
    "host.blueflame off inline",
    "host.doorbell_records off",
    "host.post_send 0ns",
    "host.poll 0ns 1us",
    "nic.qp_cache.entries 1 3",
    "nic.qp_cache.policy random fifo",
    "nic.key_cache.entries 1",
    "nic.translation_cache.entries 1",
    "nic.context_fetches 1 9",
    "nic.miss_queue 1",
    "nic.scheduler.depth 1",
    "nic.completion.depth 1",
    "nic.dma_write.depth 1",
    "nic.wqe_prefetch 1",
    "nic.burst_messages 4",
    "nic.arbiter weighted priority",
    "transport.recovery selective",
    "link.mtu 256",
    "run.net roce",
    "faults.loss 0.01",
    "perf.qps 5",
    "perf.tx_depth 4 9",
    "perf.rx_depth 1 5",
    "perf.post_list 3 4",
    "perf.cq_mod 3 1000",
    "perf.bidirectional on",
    "perf.events on",
    "perf.event_period 3us",
    "perf.rate_limit 5G",
    "perf.weights 1,3",
});

void run_scenarios(std::uint64_t count, const std::string& rtl = "") {
    for (std::uint64_t seed = 0; seed < count; ++seed) {
        Random random(seed);
        const auto one_of = [&random](std::span<const std::string_view> choices) {
            return choices[random.below(static_cast<std::uint32_t>(choices.size()))];
        };
        std::string command =
            fmt::format("perf {}_bw", one_of(split("write read send atomic", ' ')));
        if (command != "perf atomic_bw") {
            command += fmt::format(" --size {} --mrs 3", one_of(split("1 33 4097 70001", ' ')));
        }
        const double share = random.uniform() * 0.7;
        for (const std::string_view setting : kAwkwardSettings) {
            const std::vector<std::string_view> words = split(setting, ' ');
            if (random.chance(share) && (rtl.empty() || words[0] != "transport.recovery")) {
                command +=
                    fmt::format(" --set {}={}", words[0], one_of(std::span(words).subspan(1)));
            }
        }
        const Json run = json_of(fmt::format("{} --iters 20 --payload --check {}", command, rtl));
        ASSERT_EQ(run["payload"]["verified_bytes"], run["bytes"]) << command;
    }
}

TEST(RandomHardware, DeliversEveryByte) {
    run_scenarios(300);
}

TEST(RandomHardware, DeliversEveryByteThroughTheRtl) {
    HCASIM_NEEDS_RTL();
    run_scenarios(40, "--rtl all --set rtl.back_pressure=0.4");
}

TEST(RandomHardware, FindsTheRtlInStepWithTheModel) {
    HCASIM_NEEDS_RTL();
    run_scenarios(40, "--rtl all --lockstep");
}

TEST(LongRandomHardware, DeliversEveryByteWithRtl) {
    HCASIM_NEEDS_RTL();
    run_scenarios(2000, "--rtl all --set rtl.back_pressure=0.4");
    run_scenarios(2000, "--rtl all --lockstep");
}

TEST(LongRandomHardware, DeliversEveryByte) {
    run_scenarios(20'000);
}

}  // namespace
}  // namespace hcasim::test
