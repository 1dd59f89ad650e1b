// The datapath, the pipelines, flits, the WQE cache and the SRAM.

#include <fmt/format.h>

#include <map>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

TEST(Datapath, NoRunExceedsItsWidthTimesItsClock) {
    for (const char* test : {"write_bw", "read_bw", "send_bw", "write_bw --set nic.pipelines=4"}) {
        for (const int bits : {256, 768, 1024}) {
            const Json row = json_of(
                fmt::format("perf {} --nic cx8 --qps 8 --iters 40 --explain --set nic.cycle=10ns "
                            "--set nic.transmit_buffer=1MiB --set nic.datapath_bits={}",
                            test, bits))["results"][0];
            // A full InfiniBand frame has 26 bytes of headers and CRCs, and the gap is 2 cycles.
            const double cycles = std::ceil(4122.0 * 8 / bits) + 2;
            EXPECT_NEAR(row["gbps"].get<double>() / (4096 * 8 / (10 * cycles)), 1, 0.02) << test;
            EXPECT_LT(row["gbps"], bits / 10.0);
            EXPECT_THAT(row["explain"]["bottleneck"], HasSubstr("nic.datapath_bits"));
        }
    }
    expect_refusal("perf write_bw --set nic.datapath_bits=100", "whole number of bytes");
}

TEST(Datapath, AReceiversOwnHoldsItsSendersBack) {
    const Json run = json_of("traffic incast --hosts 3 --size 4MB --on 0:nic.datapath_bits=64");
    EXPECT_NEAR(time_ns(run) / (8e6 / 4096 * (516 + 2)), 1, 0.01);
    EXPECT_EQ(run["packets"]["dropped"], 0);
}

TEST(Datapath, OnlyWhatTheWireDoesNotHideAddsLatency) {
    const auto latency_ns = [](int bits) {
        return 1000 * figure(fmt::format("perf write_lat --size 4096 --iters 5 "
                                         "--set nic.datapath_bits={}",
                                         bits),
                             "latency_us");
    };
    EXPECT_EQ(latency_ns(512), latency_ns(4096));
    // At each end, 4,138 bytes take 517 beats after the first, against 83 ns on the wire.
    EXPECT_NEAR(latency_ns(64) - latency_ns(512), 2 * (517 - 83), 3);
}

TEST(Datapath, TheRtlsWidthAndClockGiveTheRtlsBandwidth) {
    HCASIM_NEEDS_RTL();
    const std::string line = "perf write_bw --iters 50 --set nic.cycle=10ns ";
    EXPECT_NEAR(
        figure(line + "--set nic.datapath_bits=512", "gbps") / figure(line + "--rtl all", "gbps"),
        1, 0.02);
}

TEST(Pipelines, EachQpGoesAtItsOwnPipelinesPace) {
    const auto mpps = [](int pipelines, int qps) {
        return figure(fmt::format("perf write_bw --size 8 --iters 4000 --post-list 32 --qps {} "
                                  "--set host.post_wqe=0ns --set nic.receive.interval=100 "
                                  "--set nic.pipelines={}",
                                  qps, pipelines),
                      "mpps");
    };
    EXPECT_NEAR(mpps(1, 4), 10, 0.3);
    EXPECT_NEAR(mpps(4, 4), 40, 1.2);
    EXPECT_NEAR(mpps(4, 1), 10, 0.3);
    // Five QPs, of which two share a pipeline.
    EXPECT_NEAR(mpps(4, 5), 25, 1);
}

TEST(Pipelines, PayloadsArriveWholeAndInOrderUnderLoss) {
    const Json run = json_of(
        "perf write_bw -b --qps 7 --iters 100 --mix 100,read:9000,send:5000 --payload --check "
        "--loss 0.01 --set transport.timeout=6 --set nic.pipelines=3 --set nic.datapath_bits=128 "
        "--set nic.receive.interval=300 --set nic.transmit.interval=200 --set nic.wqe_cache=4");
    EXPECT_EQ(run["payload"]["verified_bytes"], run["bytes"]);
    EXPECT_GT(run["counters"]["wqe_cache_misses"], 0);
}

TEST(Verdict, WqeFetchesThatStarveNobodyAreNoBottleneck) {
    // Twice the fetches of WQEs gain nothing here, and twice those of packets do.
    const std::string line =
        "perf write_bw --nic cx8 --cores 64 --size 64 --post-list 16 --iters 400 --explain "
        "--set host.memory_latency=1us --set pcie.read_tags=2048 ";
    const Json row = json_of(line)["results"][0];
    EXPECT_NEAR(figure(line + "--set nic.wqe_fetches=128", "mpps"), row["mpps"], 3);
    EXPECT_THAT(row["explain"]["bottleneck"], HasSubstr("nic.packet_fetches"));
}

TEST(Flits, CarryTlpsWithoutTheirFraming) {
    // 236 bytes of each 256, and a header of 16 bytes for each write of 256.
    const double expected = 64 * 4 * 236.0 / 256 * 256 / (256 + 16);
    EXPECT_NEAR(figure("perf write_bw --size 1MiB --iters 30 --pcie gen6x4", "gbps"), expected, 1);
}

TEST(Fills, SetThePaceOfMissesWhateverTheHostsLatency) {
    const std::string line =
        "perf write_bw --size 8 --cores 16 --memory 16GiB --iters 2000 --set nic.fill_cycles=100";
    for (const std::string& host : {std::string(), kBareLink}) {
        // Each message misses one line of translations at each end.
        EXPECT_NEAR(figure(line + host, "mpps"), 10, 0.3);
    }
    EXPECT_THAT(json_of(line + " --explain")["results"][0]["explain"]["bottleneck"],
                testing::HasSubstr("nic.fill_cycles"));
}

TEST(Hosts, AreTypicalOnesUnlessTheirPcieSwitchIsModelled) {
    // Hosts with a ConnectX-6 measure 1.4 to 1.7 times the 1.11 us of a bare link.
    for (const char* adapter : {"cx6", "cx7"}) {
        const double us =
            figure(fmt::format("perf write_lat --topology star:2 --nic {}", adapter), "latency_us");
        EXPECT_THAT(us, testing::AllOf(testing::Ge(1.55), testing::Le(1.89))) << adapter;
    }
    EXPECT_EQ(figure("perf write_lat --use-gpu", "latency_us"),
              figure("perf write_lat --use-gpu" + kBareLink, "latency_us"));
}

TEST(Hosts, AReadThatIsWrittenToTheAdapterCostsMoreThanADoorbell) {
    const std::string host =
        " --size 8 --nic cx3 --set host.blueflame=inline --set host.mmio_first_line=60ns";
    EXPECT_NEAR(figure("perf write_bw" + host, "mpps"), 1000 / 183.0, 0.05);
    EXPECT_NEAR(figure("perf read_bw" + host, "mpps"), 1000 / 243.0, 0.05);
}

TEST(WqeCache, ReadsSlowDownWhenTooManyAreOutstandingAndWritesDoNot) {
    const auto run = [](const char* test, int qps) {
        return json_of(fmt::format(
            "perf {} --nic cx6 --size 64 --cores 32 --qps {} --qp-burst 32 --cq-mod 32 -t 64 "
            "--iters {} --set host.post_send=265ns",
            test, qps, std::max(64, 65536 / qps)));
    };
    const auto mpps = [&run](const char* test, int qps) -> double {
        return run(test, qps)["results"][0]["mpps"];
    };
    // As published for a ConnectX-6.
    EXPECT_NEAR(mpps("write_bw", 4096) / 111, 1, 0.15);
    EXPECT_NEAR(mpps("read_bw", 512) / 42, 1, 0.15);
    EXPECT_NEAR(mpps("read_bw", 4096) / 21, 1, 0.25);
    EXPECT_EQ(run("write_bw", 512)["counters"]["wqe_cache_misses"], 0);
}

std::map<std::string, std::int64_t> sram_by_setting(const Json& explanation) {
    std::map<std::string, std::int64_t> parts;
    for (const Json& part : explanation["sram"]) {
        parts[part["setting"]] = part["bytes"];
    }
    return parts;
}

TEST(Sram, ItsTableAddsUpAndMissesNoResource) {
    const Json explanation =
        json_of("perf write_bw --iters 5 --net roce --explain")["results"][0]["explain"];
    const std::map<std::string, std::int64_t> parts = sram_by_setting(explanation);
    std::int64_t sum = 0;
    for (const auto& [setting, bytes] : parts) {
        sum += bytes;
    }
    EXPECT_EQ(explanation["sram_bytes"], sum);
    EXPECT_EQ(parts.at("nic.receive_buffer"), 8 * 256 * 1024);
    EXPECT_GT(parts.at("link.headroom"), 0);
    for (const Json& resource : explanation["resources"]) {
        const std::string setting = resource["setting"];
        // The prefetch limit is a count for each QP, and no store.
        if (setting.starts_with("nic.") && setting != "nic.wqe_prefetch") {
            EXPECT_TRUE(parts.contains(setting.ends_with(".depth") ? "nic.STAGE.depth" : setting))
                << setting;
        }
    }
}

TEST(Sram, GrowsByWhatIsAdded) {
    const auto total = [](const std::string& line) -> std::int64_t {
        const Json run = json_of(line + " --explain");
        return (run.contains("explain") ? run : run["results"][0])["explain"]["sram_bytes"];
    };
    const std::int64_t usual = total("perf write_lat --iters 2");
    EXPECT_EQ(total("traffic incast --hosts 3 --size 1KB"), usual);
    EXPECT_EQ(total("perf write_lat --iters 2 --set nic.qp_cache.entries=4096") - usual,
              2048 * 256);
    EXPECT_EQ(total("perf write_lat --iters 2 --set nic.reorder_buffer=1MiB") -
                  total("perf write_lat --iters 2 --set nic.reorder_buffer=0B"),
              1 << 20);
}

TEST(ReorderBytes, HoldMoreShortPacketsThanLongOnes) {
    const auto run = [](int mtu) {
        return json_of(fmt::format(
            "perf send_bw --net roce --routing spray --topology leaf-spine:2,4,4 --mtu {} "
            "--set perf.server=4 --size {} --iters 1 --event 'set leaf0 spine0 latency=5us' "
            "--payload --explain --set nic.reorder_buffer=100KB",
            mtu, 64 * mtu));
    };
    EXPECT_EQ(run(1024)["counters"]["rx_reorder_discards"], 0);
    const Json full = run(4096);
    EXPECT_GT(full["counters"]["rx_reorder_discards"], 0);
    for (const Json& resource : full["results"][0]["explain"]["resources"]) {
        if (resource["name"] == "reorder buffer") {
            EXPECT_NEAR(resource["peak"], 98'000, 2000);
        }
    }
}

}  // namespace
}  // namespace hcasim::test
