// What an architect changes, and what must follow. PCIe gen5 x16 carries 61.1 GB/s of TLPs, and a
// small read takes 550 ns.

#include <fmt/format.h>

#include <filesystem>
#include <sstream>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

/// Millions of posts a second, at 183 ns each.
constexpr double kCpuRate = 5.46;

/// PCIe's latency both ways, and the memory's.
constexpr double kReadNs = 2 * 450 + 150;

double write_rate(const std::string& options) {
    return figure("perf write_bw --size 8 " + options, "mpps");
}

double write_gbps(const std::string& options) {
    return figure("perf write_bw --iters 300 " + options, "gbps");
}

double latency_ns(const std::string& options) {
    return figure("perf " + options + " --iters 10", "latency_us") * 1000;
}

TEST(SendPath, PassingTheInlineLimitAddsAReadWhereverTheLimitIs) {
    for (const int limit : {16, 140}) {
        const std::string command =
            fmt::format("write_lat --set host.mmio_line=0ns --inline {} --size ", limit);
        EXPECT_NEAR(latency_ns(command + std::to_string(limit + 1)) -
                        latency_ns(command + std::to_string(limit)),
                    kReadNs, 3);
    }
    EXPECT_NEAR(latency_ns("write_lat --set host.blueflame=off") - latency_ns("write_lat"), kReadNs,
                25);
}

TEST(SendPath, AListSharesTheCostOfItsDoorbell) {
    EXPECT_NEAR(write_rate("--post-list 16 --iters 16000"), 16e3 / (183 + 15 * 52 + 30), 0.1);
}

TEST(Perf, BothDirectionsAddUp) {
    // Each also carries the other's ACKs.
    EXPECT_NEAR(write_gbps("--bidirectional --rate 100G --net roce" + kBareLink), 2 * 98.04, 0.6);
}

TEST(Perf, EventsAddAnInterruptAndTheModerationPeriod) {
    const double polled = latency_ns("send_lat");
    EXPECT_NEAR(latency_ns("send_lat -e --set host.interrupt=7us") - polled, 7000, 150);
    EXPECT_NEAR(latency_ns("send_lat -e --set perf.event_period=9us") - polled, 4000 + 9000, 150);
}

/// So few misses overlap that one core outruns them.
double rate_with_two_fetches(const std::string& options) {
    return write_rate("--set nic.context_fetches=2 --set nic.miss_queue=16 " + options);
}

TEST(Caches, TheRateFallsOffWhereTheQpsOutgrowTheCache) {
    for (const int entries : {64, 512}) {
        const std::string command =
            fmt::format("--iters 40 --set nic.qp_cache.entries={} --qps ", entries);
        EXPECT_NEAR(rate_with_two_fetches(command + std::to_string(entries)), kCpuRate, 0.1);
        // Each message misses at least once, and two misses overlap.
        EXPECT_LT(rate_with_two_fetches(command + std::to_string(2 * entries)), 2e3 / kReadNs);
    }
    EXPECT_LT(rate_with_two_fetches("--qps 16384 --iters 2"), 2e3 / kReadNs);
    EXPECT_NEAR(rate_with_two_fetches("--qps 4096 --iters 4 --set nic.qp_cache.entries=0"),
                1e3 / (183 + 30 / 4.0), 0.02);
}

TEST(Caches, TheRateFallsOffWhereMemoryOutgrowsTheTranslations) {
    // A line covers eight pages.
    for (const auto& [options, reach] :
         {std::pair<std::string, std::uint64_t>{"", 8192 * 8 * 4096},
          {"--set nic.translation_cache.entries=64", 64 * 8 * 4096},
          {"--set nic.translation_cache.entries=64 --page-size 2MiB", 64 * 8 << 21}}) {
        EXPECT_NEAR(rate_with_two_fetches(fmt::format("{} --memory {}", options, reach)), kCpuRate,
                    0.05);
        EXPECT_NEAR(rate_with_two_fetches(fmt::format("{} --memory {}", options, 64 * reach)),
                    2e3 / kReadNs, 0.1);
    }
}

TEST(Caches, TheRateFallsOffWhereRegionsOutgrowTheKeys) {
    EXPECT_NEAR(rate_with_two_fetches("--set nic.key_cache.entries=32 --mrs 32"), kCpuRate, 0.05);
    EXPECT_NEAR(rate_with_two_fetches("--set nic.key_cache.entries=32 --mrs 64"), 2e3 / kReadNs,
                0.1);
}

TEST(Pcie, EachGenerationAndWidthCarriesItsShare) {
    // Of each 280 bytes, 256 are data.
    for (const auto& [link, gbps] : {std::pair{"gen1x1", 2.5 * 8 / 10},
                                     {"gen2x4", 4 * 5.0 * 8 / 10},
                                     {"gen3x16", 16 * 8.0 * 128 / 130},
                                     {"gen4x2", 2 * 16.0 * 128 / 130},
                                     {"gen5x8", 8 * 32.0 * 128 / 130}}) {
        const double expected = gbps * 0.97 * 256 / 280;
        EXPECT_NEAR(write_gbps(std::string("--pcie ") + link), expected, expected * 0.005) << link;
    }
}

TEST(Pcie, ANarrowReceiverHoldsTheFabricBackAndIsNamed) {
    const Json runs = json_of(
        "perf write_bw --iters 200 --on 1:pcie.link=gen3x4 --net ib,roce --topology star:2 "
        "--explain --payload --cc none --switch-buffer 256KiB")["runs"];
    for (const Json& run : runs) {
        EXPECT_NEAR(run["results"][0]["gbps"].get<double>(), 31.51 * 0.97 * 256 / 280, 0.2);
        EXPECT_EQ(run["results"][0]["explain"]["bottleneck"], "host1: PCIe link, to host");
        EXPECT_EQ(run["packets"]["dropped"], 0);
        EXPECT_GT(run["counters"]["port_xmit_wait"], time_ns(run));
    }
    EXPECT_GT(runs[1]["packets"]["pause"], 0);
}

TEST(Pcie, AdaptersShareTheirSwitchsUplinkUnlessTheyGoToGpus) {
    const std::string shared = "-b --set pcie_switch.adapters=2 --set pcie_switch.uplink=gen3x16";
    // Each 512 bytes take two write TLPs and a read request toward the host.
    EXPECT_NEAR(write_gbps(shared), 126.03 * 0.97 * 512 / (512 + 3 * 24), 1);
    EXPECT_GT(write_gbps(shared + " --use-gpu --payload"), 2 * 385);
    EXPECT_NEAR(write_gbps("--use-gpu --set pcie_switch.gpu_link=gen3x16"),
                126.03 * 0.97 * 256 / 280, 1);
}

TEST(Pcie, RelaxedOrderingHidesASlowOrderedPath) {
    EXPECT_NEAR(write_gbps("--set host.ordered_write=20ns"), 256 * 8 / 20.0, 1);
    EXPECT_GT(write_gbps("--set host.ordered_write=20ns --set host.relaxed_ordering=on"), 390);
}

TEST(Scheduler, QpsShareTheLinkAsTheArbiterSays) {
    const auto rates = [](const std::string& options) {
        const Json run = json_of("perf write_bw --rate 100G --qps 3 --iters 200 " + options);
        return run["results"][0]["qp_gbps"].get<std::vector<double>>();
    };
    const auto shares = [](const std::vector<double>& parts) {
        std::vector<testing::Matcher<double>> matchers;
        matchers.reserve(parts.size());
        for (const double part : parts) {
            matchers.push_back(testing::DoubleNear(99.37 * part, 1.5));
        }
        return testing::ElementsAreArray(matchers);
    };
    EXPECT_THAT(rates("--weights 1,2,5"), shares({1 / 3.0, 1 / 3.0, 1 / 3.0}));
    EXPECT_THAT(rates("--weights 1,2,5 --scheduler weighted"), shares({1 / 8.0, 2 / 8.0, 5 / 8.0}));
    EXPECT_THAT(rates("--priorities 4,0,4 --scheduler priority"), shares({0.5, 0, 0.5}));
}

TEST(Scheduler, ARateLimitCountsHeadersAndHoldsUnderContention) {
    EXPECT_NEAR(write_gbps("--rate-limit 10G"), 10.0 * 4096 / 4122, 0.02);
    EXPECT_NEAR(write_gbps("--rate-limit 90G --qps 4"), 360.0 * 4096 / 4122, 2);
    EXPECT_NEAR(write_rate("--rate-limit 100M"), 100.0 / 8 / (8 + 42), 0.002);
}

TEST(Explain, TheStagesAddUpAndEachHasAName) {
    for (const char* options :
         {"write_lat", "send_lat --size 256 --topology fat-tree:4 --set perf.server=15",
          "read_lat --size 1MiB --events", "atomic_lat --use-gpu --set iommu.enabled=on",
          "write_lat --size 64KiB --on 1:pcie.link=gen2x4 --set pcie.posted_headers=4",
          "send_lat --size 9000 --memory 1000GiB --set host.dma_rate=50G --net roce"}) {
        const Json row = json_of(std::string("perf --explain --iters 6 ") + options)["results"][0];
        double total = 0;
        for (const Json& stage : row["explain"]["stages"]) {
            total += stage["ns"].get<double>();
            EXPECT_NE(stage["stage"], "timers and other waits") << options;
        }
        EXPECT_NEAR(total, row["latency_us"].get<double>() * 1000, 0.001) << options;
    }
}

TEST(Explain, EachStageGetsItsOwnTime) {
    const Json row = json_of(
        "perf read_lat --explain --iters 3 --link-latency 3us --topology star:2 "
        "--switch-latency 700ns --on 1:host.memory_latency=2us "
        "--on 0:nic.receive.latency=444")["results"][0];
    std::map<std::string, double> times;
    for (const Json& stage : row["explain"]["stages"]) {
        times[stage["place"].get<std::string>() + " " + stage["stage"].get<std::string>()] =
            stage["ns"];
    }
    EXPECT_EQ(times["host0 CPU: post"], 183);
    EXPECT_EQ(times["host0 cable and PHY"], 3000);
    EXPECT_EQ(times["switch cable and PHY"], 2 * 3000);
    EXPECT_EQ(times["switch switch"], 2 * 700);
    EXPECT_EQ(times["host1 memory"], 2000);
    EXPECT_EQ(times["host1 receive transport"], 30);
    EXPECT_EQ(times["host0 receive transport"], 444);
}

TEST(Explain, NamesWhicheverPartWasMadeSlow) {
    for (const auto& [options, part] :
         {std::pair{"write_bw", "host0: wire"},
          {"write_bw --size 8", "host0: CPU"},
          {"atomic_bw", "host1: atomic unit"},
          {"write_bw --on 0:pcie.link=gen3x8", "host0: PCIe link, from host"},
          {"write_bw --on 1:nic.receive.interval=500", "host1: receive transport"},
          {"write_bw --on 1:host.dma_rate=50G", "host1: host I/O path, writes"},
          {"write_bw --set pcie.posted_data=4KiB",
           "host1: PCIe posted credits for data (pcie.posted_data)"},
          {"write_bw --set pcie.read_tags=8", "host0: PCIe read tags (pcie.read_tags)"},
          {"write_bw --set pcie.completion_headers=8",
           "host0: PCIe completion credits for headers (pcie.completion_headers)"},
          {"write_bw --rate-limit 1G", "host0: rate limit"},
          {"write_bw -s 8 -q 16 --on 1:nic.qp_cache.entries=8 --set nic.context_fetches=2",
           "host1: fetches of context cache misses (nic.context_fetches)"},
          {"write_bw --link-latency 20us", "host1: receive buffer (nic.receive_buffer)"},
          {"read_bw --size 512 --outs 1", "host0: reads outstanding (transport.max_rd_atomic)"},
          {"write_bw --size 512 --tx-depth 1", "host0: send queue (perf.tx_depth)"}}) {
        const Json run = json_of(std::string("perf --explain --iters 500 ") + options);
        EXPECT_EQ(run["results"][0]["explain"]["bottleneck"], part) << options;
    }
}

TEST(Explain, ServesEveryCommandAndChangesNoTiming) {
    const std::string incast = "traffic incast --hosts 9 --size 1MB --loss 0.001";
    EXPECT_EQ(time_ns(json_of(incast + " --explain")), time_ns(json_of(incast)));
    EXPECT_THAT(hcasim("traffic incast --hosts 9 --size 1MB --explain").out,
                testing::HasSubstr("Bottleneck: switch: wire"));
    EXPECT_EQ(latency_ns("send_lat -s 70000 --explain"), latency_ns("send_lat -s 70000"));
}

TEST(Profiles, EachValueSaysWhereItComesFrom) {
    int values = 0;
    for (const char* folder : {"/models/hca/profiles", "/testbenches/validation"}) {
        for (const auto& file :
             std::filesystem::directory_iterator(std::string(HCASIM_SOURCE_DIR) + folder)) {
            std::istringstream text(file.path().stem() == "ideal" ||
                                            file.path().extension() != ".toml"
                                        ? ""
                                        : contents_of(file.path()));
            for (std::string line; std::getline(text, line);) {
                if (!line.starts_with('#') && !line.starts_with("format_version") &&
                    line.find('=') != std::string::npos) {
                    EXPECT_THAT(
                        line, testing::ContainsRegex("# (source:|fitted|stated|assumed|projected)"))
                        << file;
                    ++values;
                }
            }
        }
    }
    EXPECT_GT(values, 100);
}

}  // namespace
}  // namespace hcasim::test
