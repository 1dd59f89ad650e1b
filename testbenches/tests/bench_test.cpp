#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

TEST(Perf, BandwidthIsWhatTheHeadersLeave) {
    const std::string write = "perf write_bw --size 1MiB --iters 200 ";
    EXPECT_NEAR(figure(write + "--net roce --rate 200G --mtu 4096", "gbps"), 196.07, 0.2);
    EXPECT_NEAR(figure(write + "--net roce --rate 25G --mtu 1024", "gbps"), 23.15, 0.02);
    EXPECT_NEAR(figure(write + "--rate HDR", "gbps"), 196.80, 0.2);
    EXPECT_NEAR(figure("perf read_bw --size 1MiB --iters 200 --rate EDR", "gbps"),
                99.37 * kFrameShare, 0.1);
}

TEST(Perf, PcieLimitsAFasterPort) {
    // A ConnectX-5 on gen3 x8 measures 55.9.
    EXPECT_NEAR(figure("perf write_bw --size 1MiB --iters 100 --net roce --rate 200G --pcie gen3x8",
                       "gbps"),
                55.9, 0.5);
}

TEST(Perf, FewReadTagsLimitBandwidthToTheirBytesARoundTrip) {
    // Eight tags cover 4,096 bytes. Each 1,024 take 1,050 ns, and 18.8 ns of TLPs at 61.1 GB/s.
    EXPECT_NEAR(figure("perf write_bw --size 1MiB --iters 20 --set pcie.read_tags=8", "gbps"),
                4096 * 8 / 1068.8, 0.5);
}

TEST(Perf, OneQpsMessageRateIsTheHostsCostOfAPost) {
    EXPECT_NEAR(figure("perf write_bw --size 8 --set host.post_send=500ns", "mpps"), 2, 0.01);
}

TEST(Perf, LatencyGrowsWithTheCableOnceForWritesAndTwiceForReads) {
    for (const auto& [test, crossings] :
         {std::pair{"write_lat", 1}, {"send_lat", 1}, {"read_lat", 2}, {"atomic_lat", 2}}) {
        const std::string command = std::string("perf ") + test + " --iters 20 --link-latency ";
        EXPECT_NEAR(figure(command + "3us", "latency_us") - figure(command + "1us", "latency_us"),
                    2 * crossings, 0.001)
            << test;
    }
}

TEST(Perf, ExactlyTheRequestedCountFinishes) {
    for (const char* options :
         {"write_bw --qps 5 --tx-depth 12", "send_bw --qps 5 --tx-depth 83 --rx-depth 41",
          "read_bw --qps 5 --tx-depth 12 --cq-mod 7", "send_bw --qps 5 --tx-depth 3 --cq-mod 1000",
          "atomic_bw --qps 5", "atomic_bw --qp 5 -A CMP_AND_SWAP --post_list 8 -t 11",
          "write_bw --qps 5 --transport uc", "send_bw --qps 5 --transport ud"}) {
        const Json run =
            json_of(std::string("perf ") + options + " --size 8 --iters 203 --payload");
        EXPECT_EQ(run["results"][0]["iterations"], 5 * 203) << options;
        EXPECT_EQ(run["payload"]["verified_bytes"], 5 * 203 * 8) << options;
    }
}

TEST(Perf, AllRunsEachPowerOfTwo) {
    const Json run = json_of("perf send_lat --all --iters 2 --payload");
    ASSERT_EQ(run["results"].size(), 23);
    EXPECT_EQ(run["results"][22]["bytes"], 8 << 20);
    EXPECT_EQ(run["payload"]["verified_bytes"], run["bytes"]);
}

TEST(Collective, ALargeRingApproachesTheLinkRate) {
    const Json run = json_of("collective allreduce --ranks 4 --size 64MiB --rate 100G");
    const Json& row = run["results"][0];
    EXPECT_EQ(run["bytes"], 6 * (64 << 20));
    EXPECT_NEAR(row["busbw_gbs"].get<double>(), 99.37 * kFrameShare / 8, 0.1);
    EXPECT_NEAR(row["busbw_gbs"].get<double>(), row["algbw_gbs"].get<double>() * 1.5, 1e-9);
}

TEST(Collective, EachDeliversItsBytesAtAwkwardSizes) {
    for (const char* operation :
         {"allreduce", "allgather", "reducescatter", "alltoall", "broadcast", "reduce"}) {
        // Chunks of the second size fall on both sides of the eager limit.
        for (const int size : {3, 5 * 8192 + 2, 3'000'001}) {
            const Json run = json_of(std::string("collective ") + operation +
                                     " --ranks 5 --iters 2 --payload --loss 0.01 --size " +
                                     std::to_string(size));
            const int expected = 2 * 4 * size * (operation == std::string("allreduce") ? 2 : 1);
            EXPECT_EQ(run["bytes"], expected) << operation << size;
            EXPECT_EQ(run["payload"]["verified_bytes"], expected) << operation << size;
        }
    }
}

TEST(Traffic, AnIncastIsLosslessAndKeepsTheReceiverBusy) {
    const Json runs =
        json_of("traffic incast --hosts 16 --size 2MB --net ib,roce --topology fat-tree:4")["runs"];
    for (const auto& [index, header_bytes] : {std::pair{0, 26}, std::pair{1, 82}}) {
        const double wire_ns = 15 * (2'000'000 + 489.0 * header_bytes) * 8 / 400;
        EXPECT_NEAR(time_ns(runs[index]), wire_ns * 1.01, wire_ns * 0.01);
        EXPECT_EQ(runs[index]["packets"]["data"], 15 * 489);
        EXPECT_EQ(runs[index]["packets"]["dropped"], 0);
    }
    EXPECT_EQ(runs[0]["packets"]["pause"], 0);
    EXPECT_GT(runs[1]["packets"]["pause"], 0);
}

TEST(Traffic, WithoutPfcOrHeadroomAnIncastDropsAndStillEnds) {
    for (const auto& [fault, cause] : {std::pair{"--pfc off --switch-buffer 16KiB", "buffer_full"},
                                       {"--cc none --headroom 1KiB", "headroom"}}) {
        const Json run = json_of(
            std::string("traffic incast --hosts 16 --size 2MB --net roce --payload ") + fault);
        EXPECT_GT(run["packets"]["dropped_by_cause"][cause], 0) << fault;
        EXPECT_EQ(run["payload"]["verified_bytes"], 30'000'000) << fault;
    }
}

TEST(Traffic, SendersThatTimeOutTogetherDoNotCollideForEver) {
    const std::string incast =
        "traffic incast --hosts 128 --size 2MB --net roce --pfc off --switch-buffer 16KiB";
    EXPECT_EQ(json_of(incast)["status"], "ok");
    EXPECT_EQ(json_of(incast + " --set transport.timeout_jitter=0", 1)["status"], "failed");
}

TEST(Traffic, SlowHostsOnFastUplinksRunToTheEnd) {
    const Json run = json_of(
        "traffic poisson --hosts 16 --size 100KB --flows 10 --load 0.9 --net roce --rate 10G "
        "--topology leaf-spine:4,2,4 --set fabric.uplink_rate=40G --payload");
    EXPECT_EQ(run["payload"]["verified_bytes"], 16'000'000);
    EXPECT_EQ(run["packets"]["dropped"], 0);
}

}  // namespace
}  // namespace hcasim::test
