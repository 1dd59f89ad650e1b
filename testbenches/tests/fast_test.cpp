// --fast against the same run with every packet.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

/// Gives the fast run's account of itself.
Json expect_as_the_full_run(const std::string& arguments) {
    SCOPED_TRACE(arguments);
    const Json full = json_of(arguments);
    const Json fast = json_of(arguments + " --fast");
    EXPECT_NEAR(time_ns(fast) / time_ns(full), 1, 0.02);
    for (const char* key : {"/messages", "/bytes", "/packets/data", "/packets/protocol",
                            "/counters/tx_data_bytes", "/counters/rx_data_bytes"}) {
        EXPECT_EQ(fast[Json::json_pointer(key)], full[Json::json_pointer(key)]) << key;
    }
    EXPECT_EQ(fast.value("scale_up_bytes", 0ULL), full.value("scale_up_bytes", 0ULL));
    EXPECT_NEAR(fast["counters"]["port_xmit_bytes"].get<double>() /
                    full["counters"]["port_xmit_bytes"].get<double>(),
                1, 0.05);
    EXPECT_NEAR(fast["message_latency_ns"]["p99"].get<double>() /
                    full["message_latency_ns"]["p99"].get<double>(),
                1, 0.2);
    EXPECT_EQ(fast["collectives"].size(), full["collectives"].size());
    return fast["fast"];
}

Json expect_graph_as_the_full_run(const std::string& graph, const std::string& options = "") {
    const ScratchFolder folder;
    return expect_as_the_full_run(
        fmt::format("replay {} {}", folder.write("graph", "hcasim-graph 1\n" + graph), options));
}

std::string repeated(const std::string& lines, int times) {
    return fmt::format("{}", fmt::join(std::vector(times, lines), ""));
}

TEST(Fast, SkipsThroughFlowsThatShareUplinks) {
    const Json fast = expect_as_the_full_run(
        "traffic permutation --hosts 8 --size 100MB --topology leaf-spine:2,1,4");
    EXPECT_GT(fast["skipped_share"], 0.8);
    EXPECT_EQ(fast["phases_reused"], 0);
}

TEST(Fast, FollowsCongestionControl) {
    expect_as_the_full_run("traffic incast --hosts 5 --size 200MB --net roce");
}

TEST(Fast, CutsTheLongMessagesOfACollective) {
    EXPECT_GT(
        expect_as_the_full_run(
            "collective allreduce --ranks 4 --size 333MB --net roce --qps 2")["skipped_share"],
        0.7);
}

TEST(Fast, DropsRoundsOfPieces) {
    EXPECT_GT(expect_as_the_full_run(
                  "collective allreduce --ranks 16 --size 1GB --server h100 --library mpi")
                  ["skipped_share"],
              0.5);
    EXPECT_GT(
        expect_as_the_full_run("collective broadcast --ranks 4 --size 300MB")["skipped_share"],
        0.8);
}

TEST(Fast, CutsTheStepsOfALongRing) {
    EXPECT_GT(expect_as_the_full_run(
                  "collective allreduce --ranks 32 --size 32MB --chunk 256KiB")["skipped_share"],
              0.3);
}

TEST(Fast, ReusesACollectiveThatRepeatsBackToBack) {
    const Json fast =
        expect_as_the_full_run("collective allreduce --ranks 8 --size 1MB --iters 50 --net uet");
    EXPECT_GE(fast["phases_reused"], 40);
}

TEST(Fast, ReusesCollectivesThatOverlap) {
    const std::string step = "async allreduce 2MB\ncompute 20us\nallgather 1MB\ncompute 500us\n";
    EXPECT_GE(
        expect_graph_as_the_full_run("ranks 4\nrank all\n" + repeated(step, 20))["phases_reused"],
        15);
}

TEST(Fast, SkipsALongMessageBesideShortComputations) {
    const Json fast =
        expect_graph_as_the_full_run("ranks 2\nrank all\nasync allreduce 400MB\n" +
                                     repeated("compute 100us\n", 50) + "allreduce 100MB\n");
    EXPECT_GT(fast["skipped_share"], 0.8);
}

TEST(Fast, ReturnsToPacketsWhenAPhaseGoesOtherwise) {
    const std::string usual = repeated("allreduce 4MB\ncompute 10us\n", 6);
    // Another collective joins in; a message does; a member is late.
    for (const char* last :
         {"async allreduce 4MB\ncompute 50us\nalltoall 8MB\n",
          "async allreduce 4MB\ncompute 50us\nasync send 8MB to +1\nrecv 8MB from -1\n"}) {
        EXPECT_GE(
            expect_graph_as_the_full_run("ranks 4\nrank all\n" + usual + last)["phases_reused"], 3);
    }
    EXPECT_GE(
        expect_graph_as_the_full_run("ranks 4\nrank 0-2\n" + usual + "allreduce 4MB\nrank 3\n" +
                                     usual + "compute 300us\nallreduce 4MB\n")["phases_reused"],
        3);
}

TEST(Fast, SendsTheFullRunsPacketsWhileAQueueFills) {
    for (const std::string line :
         {"traffic incast --hosts 3 --size 400MB --net roce --pfc off --cc none",
          "traffic incast --hosts 3 --size 100MB --net roce --cc none --headroom 1KB"}) {
        const Json full = json_of(line);
        const Json fast = json_of(line + " --fast");
        EXPECT_GT(full["packets"]["dropped"], 0);
        EXPECT_EQ(fast["packets"], full["packets"]) << line;
        EXPECT_EQ(time_ns(fast), time_ns(full)) << line;
    }
}

TEST(Fast, WaitsForCongestionControlToHearAndToSettle) {
    expect_as_the_full_run("traffic incast --hosts 9 --size 100MB --net roce --cc timely");
    expect_as_the_full_run(
        "traffic permutation --hosts 4 --size 300MB --net ib+roce --set gateway.rate=100G "
        "--set gateway.buffer=64MiB");
}

TEST(Fast, KeepsALongLinkFull) {
    expect_as_the_full_run(
        "collective allreduce --ranks 4 --size 200MB --net roce --link-latency 200us");
}

TEST(Fast, SkipsUpToAScheduledChange) {
    const std::string line =
        "traffic permutation --hosts 8 --size 100MB --topology leaf-spine:2,2,4 ";
    expect_as_the_full_run(line + "--event 'down leaf0 spine0 at=500us'");
    EXPECT_GT(expect_as_the_full_run(line + "--event 'down leaf0 spine0 at=100s'")["skipped_share"],
              0.9);
    const std::string slowed = line + "--event 'set host0 rate=100G at=1500us'";
    EXPECT_GT(expect_as_the_full_run(slowed)["skipped_share"], 0.8);
    EXPECT_EQ(json_of(slowed + " --fast")["fabric"]["events"][0]["time_ns"], 1.5e6);
}

TEST(Fast, MeasuresAPhaseAgainAfterAChange) {
    const Json fast = expect_as_the_full_run(
        "collective allreduce --ranks 4 --size 1MB --iters 100 --event 'set host0 rate=100G "
        "at=2ms'");
    EXPECT_GE(fast["phases_reused"], 80);
}

TEST(Fast, StillNamesWhoWaits) {
    const Json run = replay_text(
        "hcasim-graph 1\nranks 2\nrank 0\n" + repeated("allreduce 1MB\n", 6) + "rank 1\n" +
            repeated("allreduce 1MB\n", 5) + "recv 8 from 0\nallreduce 1MB\n",
        "--fast", 1);
    EXPECT_EQ(run["status"], "stalled");
    EXPECT_THAT(run["problems"][0], testing::HasSubstr("rank 0 waits for rank 1 in allreduce"));
}

TEST(Fast, IsRefusedWithWhatNeedsEveryPacket) {
    const ScratchFolder folder;
    for (const std::string& option :
         {std::string("--payload"), std::string("--loss 0.1"), std::string("--check"),
          "--pcap " + folder.path("a"), "--timeline " + folder.path("a")}) {
        expect_refusal("traffic incast --hosts 3 --size 1MB --fast " + option,
                       option.substr(0, option.find(' ')) + " needs every one");
    }
    expect_refusal("perf write_bw --fast", "is for replay");
}

TEST(Fast, IsSuggestedBeforeALongRun) {
    // 2 * 15/16 of 8 GiB from each of 16 ranks, in packets of 4 KiB.
    const Outcome run = run_shell(
        fmt::format("timeout 3 {} collective allreduce --ranks 16 --size 8GiB", HCASIM_PROGRAM));
    EXPECT_THAT(run.error, testing::HasSubstr("about 63 million packets. --fast"));
}

}  // namespace
}  // namespace hcasim::test
