// What NCCL's mechanisms should give, by published measurements and by hand.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

double bus_gbs(const std::string& arguments) {
    return figure("collective " + arguments, "busbw_gbs");
}

Json play(int ranks, const std::string& statements, const std::string& options, int status = 0) {
    return replay_text(fmt::format("hcasim-graph 1\nranks {}\n{}", ranks, statements), options,
                       status);
}

TEST(NcclSpeed, NvlsLiftsAnH100ServerFrom370To480) {
    const std::string line = "allreduce --ranks 8 --size 8GiB --server h100";
    EXPECT_NEAR(bus_gbs(line), 480, 15);
    EXPECT_NEAR(bus_gbs(line + " --nccl NCCL_NVLS_ENABLE=0"), 370, 10);
}

TEST(NcclSpeed, EachProtocolHasItsCeiling) {
    // Measured on four H100s.
    const std::string line = "allreduce --ranks 4 --size 256MiB --server h100 --nccl NCCL_PROTO=";
    EXPECT_NEAR(bus_gbs(line + "Simple"), 341, 25);
    EXPECT_NEAR(bus_gbs(line + "LL128"), 312, 25);
    EXPECT_NEAR(bus_gbs(line + "LL"), 147, 15);
}

TEST(NcclSpeed, ATreeHasHalfARingsBandwidthFromFourServers) {
    const std::string line = "allreduce --size 8GiB --server b200 --fast --ranks ";
    const double ring = bus_gbs(line + "32 --algorithm ring");
    EXPECT_NEAR(ring, 389, 15);
    EXPECT_NEAR(bus_gbs(line + "32 --algorithm tree") / ring, 0.5, 0.05);
    EXPECT_NEAR(bus_gbs(line + "16 --algorithm tree"), 337, 35);
}

TEST(NcclSpeed, AnNvlsTreeOnTenServersIsAsMeasured) {
    // The set h100_10n_g8_allreduce. A slow proxy would hold its short chunks back.
    EXPECT_NEAR(figure("collective allreduce --ranks 80 --size 256MiB --server h100", "time_us"),
                1888.9, 0.08 * 1888.9);
}

TEST(NcclSpeed, AnLl128RingPaysForEachStep) {
    // The set together_h100_1n_ring_allreduce. The links alone would take 42 us.
    EXPECT_NEAR(figure("collective allreduce --ranks 8 --size 8MiB --server h100 --algorithm ring",
                       "time_us"),
                80.2, 0.08 * 80.2);
}

TEST(NcclSpeed, SharpExceedsTheAdaptersSum) {
    const double sharp = bus_gbs(
        "allreduce --ranks 32 --size 8GiB --server b200 --fast --nccl NCCL_COLLNET_ENABLE=1");
    EXPECT_GT(sharp, 8 * 50);
    EXPECT_NEAR(sharp, 542, 40);
}

TEST(NcclSpeed, ASmallAggregationBufferSlowsSharp) {
    const std::string line =
        "allreduce --ranks 4 --size 32MiB --server h100 --set server.gpus=1 --channels 1 "
        "--nccl NCCL_COLLNET_ENABLE=1 --nccl NCCL_ALGO=CollnetChain ";
    // 8 KiB for each round trip, which takes over 3 us through the GPU's memory and the switch.
    EXPECT_LT(figure("collective " + line + "--set sharp.buffer=8KiB", "algbw_gbs"), 8192 / 3000.0);
    EXPECT_GT(figure("collective " + line, "algbw_gbs"), 10);
}

TEST(NcclSpeed, SendrecvFallsAsTheClusterGrows) {
    const std::string line = "sendrecv --size 64MiB --server b200 --ranks ";
    EXPECT_NEAR(bus_gbs(line + "16"), 43, 6.5);
    EXPECT_NEAR(bus_gbs(line + "64"), 26, 3.9);
    EXPECT_NEAR(bus_gbs(line + "128"), 14.8, 1.5);
}

TEST(NcclSpeed, WithPxnAnAllToAllNeedsNoSpine) {
    const std::string line =
        "collective alltoall --ranks 64 --size 56MiB --server h100 --net roce --topology "
        "rail:8,8,8,";
    const double narrow = figure(line + "4", "time_us");
    EXPECT_EQ(narrow, figure(line + "8", "time_us"));
    // The wire takes 1,050 us, and each proxy has some hundreds of operations to start.
    EXPECT_NEAR(narrow, 1250, 200);
}

TEST(NcclSpeed, WithoutPxnAnAllToAllCrossesTheSpine) {
    const std::string line =
        "collective alltoall --ranks 32 --size 16MiB --server h100 --topology rail:4,8,4,1";
    // Of a GPU's 32 blocks 21 change rail, and four GPUs share an uplink of 50 GB/s.
    const double bound_us = 4 * 21 * (16 << 20) / 32.0 / 50e3;
    EXPECT_GT(figure(line + " --nccl NCCL_PXN_DISABLE=1", "time_us"), bound_us);
    EXPECT_LT(figure(line, "time_us"), 0.75 * bound_us);
}

TEST(NcclSpeed, BroadcastsInARowOverlapAsInNcclTests) {
    const std::string line = "collective broadcast --ranks 8 --size 256MiB --server a100";
    // Measured by Microsoft's SuperBench on eight A100s.
    EXPECT_NEAR(figure(line, "time_us"), 1271.5, 0.07 * 1271.5);
    EXPECT_GT(figure(line, "iterations"), 10);
    EXPECT_GT(figure(line + " --iters 1", "time_us"), 1.1 * figure(line, "time_us"));
    EXPECT_EQ(figure(line + " --library mpi", "iterations"), 1);
}

TEST(NcclSpeed, GpusThatShareAnAdapterShareItsRate) {
    const std::string line =
        "allgather --ranks 16 --size 256MiB --server h100 --set server.gpus_per_adapter=";
    EXPECT_NEAR(bus_gbs(line + "4"), 2 * 49, 6);
    EXPECT_NEAR(bus_gbs(line + "8"), 49, 3);
}

TEST(NcclSpeed, FastAgreesWithTheFullRun) {
    for (const char* line : {"allreduce --ranks 8 --size 8GiB --server h100",
                             "allreduce --ranks 4 --size 2GiB --server h100 --set server.gpus=1",
                             "allreduce --ranks 16 --size 1GiB --server b200 --algorithm tree",
                             "sendrecv --ranks 16 --size 512MiB --server a100 --net roce",
                             "allgather --ranks 16 --size 4MiB --server h100 --iters 30"}) {
        const Json full = json_of(fmt::format("collective {}", line));
        const Json fast = json_of(fmt::format("collective {} --fast", line));
        EXPECT_GT(fast["fast"]["skipped_share"], 0.05) << line;
        EXPECT_NEAR(time_ns(fast) / time_ns(full), 1, 0.02) << line;
        for (const char* key : {"messages", "bytes", "scale_up_bytes"}) {
            EXPECT_EQ(fast.value(key, 0L), full.value(key, 0L)) << key << " of " << line;
        }
        EXPECT_EQ(fast["packets"]["data"], full["packets"]["data"]) << line;
    }
}

TEST(NcclSpeed, FastSkipsMostOfARingAlongARail) {
    const std::string line =
        "collective allreduce --ranks 9 --size 500MB --server h100 --set server.gpus=1 --algorithm "
        "ring";
    const Json full = json_of(line);
    const Json fast = json_of(line + " --fast");
    EXPECT_NEAR(time_ns(fast) / time_ns(full), 1, 0.02);
    EXPECT_EQ(fast["packets"]["data"], full["packets"]["data"]);
    EXPECT_GT(fast["fast"]["skipped_share"], 0.75);
}

TEST(NcclStreams, OneCommunicatorsOperationsTakeTurns) {
    const std::string groups = "group a ranks 0-7\ngroup b ranks 0-7\nrank all\n";
    const auto time_of = [&groups](const std::string& statements) {
        return time_ns(play(8, groups + statements, "--server h100"));
    };
    const double one = time_of("allreduce 1KB group a");
    EXPECT_NEAR(time_of("async allreduce 1KB group a\nallreduce 1KB group a") / one, 2, 0.01);
    EXPECT_NEAR(time_of("async allreduce 1KB group a\nallreduce 1KB group b") / one, 1, 0.01);
    // Large ones share the links.
    EXPECT_NEAR(time_of("async allgather 1GB group a\nallgather 1GB group b") /
                    time_of("allgather 1GB group a"),
                2, 0.15);
}

TEST(NcclStreams, ChannelsBeyondTheMultiprocessorsSlowTheRest) {
    const std::string line = "allgather --ranks 8 --size 1GiB --server h100 --channels 8 ";
    EXPECT_NEAR(bus_gbs(line + "--set nccl.multiprocessors=2") / bus_gbs(line), 0.27, 0.03);
}

TEST(NcclStreams, ALongSendWaitsForItsReceiveUnlessItIsBuffered) {
    const auto time_of = [](const std::string& send) {
        return time_ns(
            play(2, "rank 0\n" + send + "\ncompute 5ms\nrank 1\ncompute 5ms\nrecv 40MB from 0",
                 "--server h100 --set server.gpus=1 --payload"));
    };
    // 40 MB take 0.82 ms.
    EXPECT_NEAR(time_of("send 40MB to 1"), 10.8e6, 0.1e6);
    EXPECT_NEAR(time_of("send 40MB to 1 buffered"), 5.83e6, 0.1e6);
}

TEST(NcclStreams, AStallSaysWhoWaitsForWhom) {
    const Json run =
        play(2,
             "group a ranks 0-1\ngroup b ranks 0-1\n"
             "rank 0\nasync allreduce 1MB group a\nallreduce 1MB group a\nallreduce 1MB group b\n"
             "rank 1\nallreduce 1MB group b\nallreduce 1MB group a\nallreduce 1MB group a\n",
             "--server h100", 1);
    EXPECT_EQ(run["status"], "stalled");
    EXPECT_THAT(run["problems"].dump(), testing::HasSubstr("rank 0 waits for rank 1 in allreduce"));
    EXPECT_THAT(run["problems"].dump(), testing::HasSubstr("its group's earlier collectives"));
}

TEST(NcclExplain, NamesTheChannelOrTheProxy) {
    const std::string line =
        "collective sendrecv --ranks 2 --size 64MiB --server h100 --explain "
        "--set server.gpus=1 ";
    const auto verdict = [&line](const std::string& options) {
        return json_of(line + options)["explain"]["bottleneck"].get<std::string>();
    };
    EXPECT_THAT(verdict("--channels 1"), testing::HasSubstr("NCCL channel"));
    EXPECT_THAT(verdict("--set nccl.proxy_post=5us"), testing::HasSubstr("NCCL proxy"));
}

}  // namespace
}  // namespace hcasim::test
