#include <csignal>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

std::string two_ranks(const std::string& first, const std::string& second) {
    return "num_ranks 2\nrank 0 {\n" + first + "\n}\nrank 1 {\n" + second + "\n}\n";
}

TEST(Replay, OnlyDependenciesAndStreamsOrderComputation) {
    const auto time_of = [](const std::string& operations) {
        return time_ns(replay_text(two_ranks(operations, "")));
    };
    EXPECT_EQ(time_of("a: calc 300\nb: calc 500"), 800);
    EXPECT_EQ(time_of("a: calc 300\nb: calc 500 cpu 1"), 500);
    EXPECT_EQ(time_of("a: calc 300\nb: calc 500 cpu 1\nb requires a"), 800);
    EXPECT_EQ(time_of("z: calc 100\na: calc 300\nb: calc 500 cpu 1\nb irequires a"), 600);
}

TEST(Replay, OnlyALongSendWaitsForItsReceiver) {
    const auto run = [](const std::string& size) {
        return replay_text(two_ranks("s: send " + size + " to 1\nc: calc 1000000\nc requires s",
                                     "c: calc 1000000\nr: recv " + size + " from 0\nr requires c"));
    };
    const Json eager = run("8192b");
    const Json rendezvous = run("8193b");
    EXPECT_NEAR(time_ns(eager), 1'000'000, 1000);
    EXPECT_NEAR(time_ns(rendezvous), 2'005'000, 5000);
    EXPECT_EQ(eager["packets"]["data"], 2);
    EXPECT_EQ(rendezvous["packets"]["data"], 3);
    EXPECT_EQ(rendezvous["packets"]["protocol"], 2);
}

TEST(Replay, ARankMaySendToItself) {
    const Json run = replay_text(
        "num_ranks 1\nrank 0 {\nsend 500000b to 0\nsend 5b to 0 tag 1\n"
        "recv 5b from 0 tag 1\nrecv 500000b from 0\n}",
        "--payload");
    EXPECT_EQ(run["payload"]["verified_bytes"], 500'005);
}

TEST(Replay, AWildcardLeavesAMessageThatAnExactReceiveNeeds) {
    const Json run =
        replay_text(two_ranks("a: recv 1b from -1 tag -1\nb: recv 1b from 1 tag 9\nb requires a",
                              "send 1b to 0 tag 9\nsend 1b to 0 tag 4"));
    EXPECT_EQ(run["status"], "ok");
}

TEST(Replay, AFloodOfEagerMessagesSurvivesAShallowReceiveQueue) {
    const Json run = json_of(
        "collective alltoall --ranks 12 --size 1200 --payload "
        "--set player.receive_depth=1 --on 1:host.poll=5us --set player.send_depth=1");
    EXPECT_GT(run["counters"]["rnr_nak_retry_err"], 0);
    EXPECT_EQ(run["payload"]["verified_bytes"], 11 * 1200);
}

TEST(Replay, WeightGradientsOverlapTheBackwardPassAndHoldUpTheNextStep) {
    const std::string table =
        "DATA\n2\n"
        "first -1 0 NONE 0 1000000 NONE 0 0 NONE 0 0\n"
        "last -1 0 ALLREDUCE 0 0 NONE 0 0 ALLREDUCE 20000000 0\n";
    // 20 MB take 0.4 ms at 400G, which the first layer hides, and 1.63 ms at 100G.
    const Json hidden = replay_text(table, "--ranks 2");
    EXPECT_NEAR(time_ns(hidden), 1'000'000, 2000);
    EXPECT_NEAR(hidden["exposed_communication_ns"].get<double>(), 0, 2000);
    const Json exposed = replay_text(table, "--ranks 2 --rate 100G --iters 2");
    EXPECT_NEAR(time_ns(exposed), 2 * 1'620'000 / kFrameShare, 20'000);
    EXPECT_EQ(exposed["compute_ns"], 2'000'000);
}

TEST(Replay, ATriggerReleasesItsFlowAfterTheStatedDelay) {
    for (const std::string kind : {"send_done_trigger", "recv_done_trigger"}) {
        const std::string matrix =
            "Nodes 3\nConnections 2\nTriggers 1\n0->1 start 7000000 size 1000 " + kind +
            " 1\n1->2 trigger 1 size 1000\ntrigger id 1 oneshot\n";
        EXPECT_NEAR(
            time_ns(replay_text(matrix, "--payload --set player.trigger_delay=100us" + kBareLink)),
            7000 + 100'000 + 5000, 1000);
    }
}

TEST(Stall, SaysWhichRankWaitsForWhatAndWhere) {
    const ScratchFolder folder;
    const std::string trace =
        folder.write("stuck.goal", two_ranks("recv 8b from 1 tag 5", "send 100000b to 0 tag 6"));
    const Outcome outcome = hcasim("replay " + trace);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("stalled"));
    EXPECT_THAT(
        outcome.error,
        HasSubstr("rank 0 waits for a message from rank 1 with tag 5, at line 3 of " + trace));
    EXPECT_THAT(outcome.error,
                HasSubstr("rank 1 waits for rank 0 to receive 100000 bytes with tag 6, at line 6"));
}

TEST(Stall, IsNotMistakenForLongComputationOrRetries) {
    const std::string trace =
        two_ranks("c: calc 3600000000000\ns: send 1b to 1\ns requires c", "recv 1b from 0");
    EXPECT_NEAR(time_ns(replay_text(trace)), 3.6e12, 1e4);
    const Json dead = replay_text(trace, "--loss 1", 1);
    EXPECT_EQ(dead["status"], "failed");
    EXPECT_THAT(dead["problems"][0].get<std::string>(), HasSubstr("retry count exceeded"));
    EXPECT_EQ(replay_text(trace, "--loss 1 --set transport.timeout=0", 1)["status"], "stalled");
}

TEST(Runs, RepeatExactlyAndPayloadChangesNoTiming) {
    const auto run = [](const std::string& options) {
        Json json = json_of(
            "collective alltoall --ranks 8 --size 1MB --net roce --topology fat-tree:4 --loss "
            "0.01 " +
            options);
        for (const char* key : {"host", "config", "payload"}) {
            json.erase(key);
        }
        return json;
    };
    const Json first = run("");
    EXPECT_GT(first["packets"]["dropped"], 0);
    EXPECT_EQ(first, run(""));
    EXPECT_EQ(first, run("--payload"));
    EXPECT_NE(first, run("--seed 2"));
}

TEST(Runs, AnInterruptPrintsWhatWasMeasured) {
    for (const std::string nets : {"ib", "ib,roce"}) {
        const Outcome outcome =
            run_shell("timeout --foreground --preserve-status -s INT 2 '" HCASIM_PROGRAM
                      "' perf write_bw --iters 100000000 --net " +
                      nets);
        EXPECT_EQ(outcome.status, 130);
        EXPECT_THAT(outcome.out, HasSubstr("BW average"));
        EXPECT_THAT(outcome.error, HasSubstr("interrupted"));
    }
}

TEST(Runs, ASecondInterruptEndsTheProcessAtOnce) {
    // It waits to write its result to a pipe that nobody reads, where one interrupt only asks.
    const ScratchFolder folder;
    const Outcome outcome = run_shell(
        fmt::format("mkfifo {0}; exec 3<>{0}; head -c 65536 /dev/zero >&3; "
                    "'{1}' perf write_bw --iters 100000000 >&3 & sleep 2; "
                    "kill -TERM $!; sleep 0.5; kill -0 $! && echo waits; kill -TERM $!; wait $!",
                    folder.path("pipe"), HCASIM_PROGRAM));
    EXPECT_EQ(outcome.out, "waits\n");
    EXPECT_EQ(outcome.status, 128 + SIGTERM);
}

TEST(Examples, TheTrainingStepComparesBothFabrics) {
    const Outcome outcome = hcasim("replay " HCASIM_SOURCE_DIR
                                   "/traces/examples/gpt2_small.txt --ranks 2 --net ib,roce");
    EXPECT_EQ(outcome.status, 0);
    // Each rank sends two bytes for each of GPT-2 small's 124,439,808 parameters.
    for (const char* text : {"InfiniBand", "RoCE v2", "Step time", "Exposed communication",
                             "Tail latency", "pauses", "Drops", "497,759,232"}) {
        EXPECT_THAT(outcome.out, HasSubstr(text));
    }
}

TEST(RealWorkloads, Resnet50RespondsToTheRate) {
    HCASIM_NEEDS_DATA();
    const std::string command =
        "replay " + data_file("astra/Resnet50_DataParallel.txt") + " --ranks 16 ";
    const Json runs = json_of(command + "--net ib,roce")["runs"];
    EXPECT_EQ(runs[0]["bytes"], 3'060'349'440);
    EXPECT_EQ(runs[1]["bytes"], 3'060'349'440);
    EXPECT_GT(time_ns(json_of(command + "--rate 100G")), 3 * time_ns(runs[0]));
}

TEST(RealWorkloads, ATracedMpiProgramArrivesIntactUnderAnyLoss) {
    HCASIM_NEEDS_DATA();
    for (int seed = 1; seed <= 10; ++seed) {
        const Json run = json_of("replay " + data_file("goal/mpi_4rank_traced.goal") +
                                 " --loss 0.03 --payload --seed " + std::to_string(seed));
        EXPECT_EQ(run["messages"], 59);
        EXPECT_EQ(run["payload"]["verified_bytes"], 607'288);
    }
}

TEST(RealWorkloads, EveryGoalAndMatrixFileReplays) {
    HCASIM_NEEDS_DATA();
    int replayed = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(HCASIM_DATA_DIR)) {
        const std::string path = entry.path();
        if (path.ends_with(".goal") || path.ends_with(".cm")) {
            EXPECT_EQ(json_of("replay " + path)["bytes"], json_of("inspect " + path)["send_bytes"])
                << path;
            ++replayed;
        }
    }
    EXPECT_GE(replayed, 11);
}

}  // namespace
}  // namespace hcasim::test
