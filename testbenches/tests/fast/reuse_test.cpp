// What --fast reuses or skips, against the same run with every packet.

#include <fmt/format.h>

#include "testbenches/tests/fast/as_the_full_run.h"

namespace hcasim::test {
namespace {

/// Flows do not know IBCC, so all that is saved is skipped.
TEST(Fast, DropsRoundsOfPieces) {
    for (const std::string line :
         {"collective allreduce --ranks 16 --size 2GB --server h100 --library mpi",
          "collective broadcast --ranks 4 --size 1GB"}) {
        EXPECT_GT(expect_as_the_full_run(line + " --cc ibcc")["skipped_share"], 0.5);
    }
}

TEST(Fast, CutsTheStepsOfALongRing) {
    EXPECT_GT(expect_as_the_full_run(
                  "collective allreduce --ranks 32 --size 32MB --chunk 256KiB --cc ibcc")
                  ["skipped_share"],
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

TEST(Fast, MeasuresAPhaseAgainAfterAChange) {
    const Json fast = expect_as_the_full_run(
        "collective allreduce --ranks 4 --size 1MB --iters 100 --event 'set host0 rate=100G "
        "at=2ms'");
    EXPECT_GE(fast["phases_reused"], 60);
}

const std::string kFourServers = "ranks 32\ngroup tp size 8\ngroup dp size 4 stride 8\n";

TEST(Fast, SimulatesACollectiveWithinAServerOnceForAll) {
    const ScratchFolder folder;
    const std::string step = "allgather 8MB group tp\ncompute 30us\nallreduce 8MB group tp\n";
    const std::string line =
        fmt::format("replay {} --server h100 --straggler 3:2",
                    folder.write("graph", "hcasim-graph 1\n" + kFourServers + "rank all\n" +
                                              repeated(step, 5)));
    const Json full = json_of(line);
    const Json fast = json_of(line + " --fast");
    EXPECT_NEAR(time_ns(fast) / time_ns(full), 1, 0.005);
    EXPECT_EQ(fast["fast"]["collectives_reused"], 4 * 2 * 5);
    EXPECT_EQ(fast["scale_up_bytes"], full["scale_up_bytes"]);
    EXPECT_LT(fast["events"].get<double>(), 0.05 * full["events"].get<double>());
}

TEST(Fast, ReusesItBesideARingThatLeavesItsLinksAlone) {
    const std::string graph = kFourServers + "rank all\nasync reducescatter 40MB group dp\n" +
                              repeated("allgather 16MB group tp\n", 10);
    EXPECT_EQ(expect_graph_as_the_full_run(graph, "--server h100")["collectives_reused"], 4 * 10);
}

TEST(Fast, SimulatesItAfterAllWhenSomethingSharesItsLinks) {
    const std::string graph =
        "ranks 8\ngroup other ranks all\nrank all\nasync allgather 200MB\ncompute 100us\n"
        "allgather 200MB group other\n";
    EXPECT_EQ(expect_graph_as_the_full_run(graph, "--server h100")["collectives_reused"], 0);
}

TEST(Fast, NamesTheMemberThatKeepsAServerWaiting) {
    const Json run = replay_text(
        "hcasim-graph 1\nranks 2\nrank 0\nallreduce 1MB\nsend 8 to 1\n"
        "rank 1\nrecv 8 from 0\nallreduce 1MB\n",
        "--fast --server h100", 1);
    EXPECT_THAT(run["problems"][0], testing::HasSubstr("rank 0 waits for rank 1 in allreduce"));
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
