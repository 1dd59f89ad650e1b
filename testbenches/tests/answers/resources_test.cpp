// --explain's resources, and its verdict.

#include <fmt/format.h>

#include <fstream>

#include "models/base/random.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kFreeHost =
    " --set host.post_send=0ps --set host.post_wqe=0ps --set host.poll=0ps "
    "--set host.mmio_line=0ps --set host.post_receive=0ps ";
constexpr const char* kLong = "write_bw --size 64KiB --iters 200";
constexpr const char* kShort = "write_bw --size 512 --iters 600 --qps 16";
constexpr const char* kManyQps =
    "write_bw --size 4096 --qps 256 --iters 16 --set nic.qp_cache.entries=16 --set "
    "nic.fill_cycles=0 ";

struct Trial {
    const char* setting;
    std::string bench;
    /// It is ample at the first, and is halved down to no less than the second.
    std::uint64_t ample;
    std::uint64_t least;
};

std::vector<Trial> trials() {
    const std::string many = kManyQps;
    return {
        {"nic.transmit_buffer", kLong, 256 << 10, 17 << 10},
        {"nic.receive_buffer", std::string(kLong) + " --link-latency 1us", 512 << 10, 8 << 10},
        {"nic.reorder_packets",
         "send_bw --size 1MiB --iters 20 --net roce --routing spray --topology leaf-spine:2,4,4 "
         "--set perf.server=4 --event 'set leaf0 spine0 latency=5us'",
         128, 4},
        {"nic.packet_fetches", kLong, 64, 1},
        {"nic.wqe_fetches", "write_bw --size 512 --qps 64 --iters 100 --set nic.wqe_prefetch=2",
         128, 1},
        {"nic.wqe_prefetch", "write_bw --size 512 --iters 8000 -t 1024", 256, 1},
        {"nic.context_fetches", many + "--set nic.miss_queue=256", 64, 1},
        {"nic.miss_queue", many + "--set nic.context_fetches=256", 128, 1},
        {"transport.window", std::string(kLong) + " --set transport.ack_interval=1", 256, 1},
        {"transport.max_rd_atomic", "read_bw --size 32KiB --iters 200", 16, 1},
        {"perf.tx_depth", "write_bw --size 16KiB --iters 600 --cq-mod 1", 128, 1},
        {"pcie.read_tags", kLong, 256, 1},
        {"pcie.posted_headers", kLong, 512, 1},
        {"pcie.posted_data", kLong, 128 << 10, 4096},
        {"pcie.non_posted_headers", kLong, 256, 1},
        {"pcie.completion_headers", kLong, 512, 1},
        {"pcie.completion_data", kLong, 128 << 10, 4096},
        {"nic.doorbell.depth", kShort + std::string(" --set nic.doorbell.latency=60"), 32, 1},
        {"nic.wqe_fetch.depth", kShort + std::string(" --set nic.wqe_fetch.latency=40"), 16, 1},
        {"nic.transmit.depth", kShort, 16, 1},
        {"nic.dma_read.depth", kShort + std::string(" --set nic.dma_read.latency=40"), 16, 1},
        {"nic.port.depth", kShort, 16, 1},
        {"nic.receive.depth", kShort, 32, 1},
        {"nic.dma_write.depth", kShort + std::string(" --set nic.dma_write.latency=40"), 16, 1},
        {"nic.completion.depth",
         "send_bw --size 512 --iters 8000 -t 1024 --set nic.wqe_prefetch=256 --set "
         "nic.completion.latency=60",
         32, 1},
    };
}

Json row_of(const Trial& trial, std::uint64_t amount, std::uint32_t seed) {
    return json_of(fmt::format("perf {} {} --explain --seed {} --set {}={}", trial.bench, kFreeHost,
                               seed, trial.setting, amount))["results"][0];
}

Json resource_of(const Json& explanation, const std::string& setting) {
    Json longest;
    for (const Json& resource : explanation["resources"]) {
        if (resource["setting"] == setting &&
            (longest.is_null() || resource["stall_ns"] > longest["stall_ns"])) {
            longest = resource;
        }
    }
    return longest;
}

TEST(Resources, EachIsNamedOnceItBindsAndMoreOfItIsFaster) {
    Random random(6);
    for (const Trial& trial : trials()) {
        SCOPED_TRACE(trial.setting);
        const std::uint32_t seed = random.below(1000);
        const Json ample = row_of(trial, trial.ample, seed);
        EXPECT_THAT(ample["explain"]["bottleneck"], testing::Not(HasSubstr(trial.setting)));

        std::uint64_t amount = trial.ample;
        Json row = ample;
        while (row["gbps"] > 0.8 * ample["gbps"].get<double>() && amount > trial.least) {
            amount = std::max(amount * (4 + random.below(3)) / 10, trial.least);
            row = row_of(trial, amount, seed);
        }
        EXPECT_THAT(row["explain"]["bottleneck"], HasSubstr(trial.setting)) << amount;
        EXPECT_GT(row_of(trial, 2 * amount, seed)["gbps"], 1.1 * row["gbps"].get<double>())
            << amount;

        const Json resource = resource_of(row["explain"], trial.setting);
        EXPECT_EQ(resource["capacity"], amount);
        EXPECT_LE(resource["peak"], amount);
        EXPECT_GT(resource["mean"], 0);
        EXPECT_GT(resource["stall_ns"], 0);
    }
}

TEST(Resources, TheMeanIsWhatLittlesLawGives) {
    const Json row = json_of("perf write_bw --iters 2000 --explain")["results"][0];
    // The receive stage holds each packet for 30 ns.
    const double packets_per_ns = row["gbps"].get<double>() / 8 / 4096;
    EXPECT_NEAR(resource_of(row["explain"], "nic.receive.depth")["mean"], 30 * packets_per_ns,
                0.01);
    EXPECT_THAT(row["explain"]["bottleneck"], EndsWith("wire"));
}

TEST(Resources, TheTimelineHasTheirOccupancy) {
    const ScratchFolder folder;
    const std::string path = folder.write("timeline.json", "");
    json_of("perf write_bw --iters 200 --set nic.packet_fetches=4 --timeline " + path + kBareLink);
    const Json timeline = Json::parse(std::ifstream(path));
    std::vector<double> values;
    for (const Json& event : timeline["traceEvents"]) {
        if (event["name"] == "host0: packet fetches, packets") {
            values.push_back(event["args"]["value"]);
        }
    }
    ASSERT_GT(values.size(), 10);
    EXPECT_NEAR(values[values.size() / 2], 4, 0.2);
}

std::string verdict_of(const std::string& arguments) {
    return json_of(arguments + " --explain")["explain"]["bottleneck"];
}

TEST(Verdict, TheDemosLinksAreItsBottleneck) {
    EXPECT_THAT(verdict_of("replay " HCASIM_SOURCE_DIR "/traces/examples/gpt2_small.txt --ranks 8 "
                           "--topology leaf-spine:4,2,2 --rate 200G"),
                EndsWith("wire"));
}

TEST(Verdict, FollowsTheCriticalPathAndNotTheMean) {
    const auto verdict = [](const std::string& goal) -> std::string {
        return replay_text(goal, "--explain")["explain"]["bottleneck"];
    };
    // The link is full for 400 us, within a longer computation or a shorter one.
    const auto beside = [](int compute_ns) {
        return fmt::format(
            "num_ranks 2\nrank 0 {{\na: send 20000000b to 1 tag 0\nb: calc {}\n}}\n"
            "rank 1 {{\na: recv 20000000b from 0 tag 0\n}}\n",
            compute_ns);
    };
    EXPECT_THAT(verdict(beside(420'000)), StartsWith("none: computation"));
    EXPECT_THAT(verdict(beside(380'000)), EndsWith("wire"));
    // Each link is full for a third of the run.
    EXPECT_THAT(verdict("num_ranks 3\n"
                        "rank 0 {\na: send 5000000b to 1 tag 0\nb: recv 5000000b from 2 tag 0\n}\n"
                        "rank 1 {\na: recv 5000000b from 0 tag 0\nb: send 5000000b to 2 tag 0\nb "
                        "requires a\n}\n"
                        "rank 2 {\na: recv 5000000b from 1 tag 0\nb: send 5000000b to 0 tag 0\nb "
                        "requires a\n}\n"),
                EndsWith("wire"));
}

TEST(Verdict, NamesAServersOwnLinksATimeoutOrNothing) {
    EXPECT_THAT(verdict_of("collective allreduce --ranks 8 --size 1GB --server h100 --library mpi"),
                HasSubstr("scale-up link"));
    EXPECT_THAT(verdict_of("collective allreduce --ranks 4 --size 8MB --net roce "
                           "--event 'down host3 at=50us until=1ms'"),
                EndsWith("ACK timeouts"));
    EXPECT_THAT(verdict_of("collective allreduce --ranks 16 --size 64"),
                StartsWith("none: latency"));
}

}  // namespace
}  // namespace hcasim::test
