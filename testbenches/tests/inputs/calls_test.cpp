// NCCL's logs and liballprof's traces.

#include "testbenches/tests/inputs/inputs.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

TEST(NcclLogs, MessagesOfDifferentGroupsFollowEachOther) {
    // Eight of 9.7 MB at 48.5 GB/s.
    EXPECT_NEAR(time_ns(json_of("replay " + input("files/nccl_ping_pong.log") + kBareLink)), 1.6e6,
                0.03e6);
}

TEST(NcclLogs, OtherOutputLosesNoCall) {
    for (const char* name : {"files/nccl_joined_lines.log", "files/nccl_starts_with_rank.log"}) {
        EXPECT_EQ(json_of("replay " + input(name))["collectives"][0]["count"], 3) << name;
    }
    const std::string plain = contents_of(input("files/plain.log"));
    const double time = time_ns(replay_text(plain));
    EXPECT_EQ(time_ns(json_of("replay " + input("files/tagged.log"))), time);
    EXPECT_EQ(time_ns(replay_text(std::string(100'000, '\n') + "loss 1\n" + plain)), time);
    for (const char* prefix : {"[rank0]:", "0: ", "\033[32m", "step 1", "node-1 | "}) {
        EXPECT_EQ(time_ns(replay_text(prefix + plain)), time) << prefix;
    }
}

TEST(NcclLogs, ACallThatLostItsStartIsRefused) {
    const ScratchFolder folder;
    const std::string end =
        "0x1 recvbuff 0x2 count 8 datatype 7 op 0 root 0 comm 0xa0 stream 0x3\n";
    expect_refusal("replay " + folder.write("log", contents_of(input("files/plain.log")) + end),
                   "log:7: this is the end of a call without its start");
}

TEST(NcclLogs, WordsFindTheHeadingThatAnotherProcessCutOff) {
    const std::string call =
        "AllReduce: opCount 2 sendbuff 0x1 recvbuff 0x2 count 1024 datatype 7 op 0 root 0 comm";
    const Json run = replay_text(
        contents_of(input("files/plain.log")) +
        fmt::format("n1:100:100 [0] NCCL INFO n1:101:101 [1] NCCL INFO {0} 0xa1 stream 0x3\n"
                    "{0} 0xa0 stream 0x3\n",
                    call));
    EXPECT_EQ(run["collectives"][0]["count"], 3);
}

TEST(NcclLogs, ACopyBesideTheLogIsRefused) {
    const ScratchFolder folder;
    const std::string log = folder.write("a.log", contents_of(input("files/plain.log")));
    ASSERT_EQ(run_shell("gzip -k " + log).status, 0);
    expect_refusal("replay " + folder.path(), "has two files");
}

TEST(NcclLogs, ASplitIsNamedByItsParentCountAndColour) {
    for (const char* name : {"dialects/nccl_split_count.log", "dialects/nccl_child_count.log"}) {
        EXPECT_EQ(expect_replay(name, 181)["collectives"].size(), 3);
    }
}

TEST(NcclLogs, NoCommunicatorNeedHoldAllRanks) {
    std::string log;
    for (int rank = 0; rank < 4; ++rank) {
        const std::string heading = fmt::format("n{}:7:7 [0] NCCL INFO", rank);
        for (const int id : {rank / 2, 2 + rank % 2}) {
            log += fmt::format(
                "{0} comm 0x{1} rank {2} nranks 2 cudaDev 0 commId 0x{1} - Init COMPLETE\n"
                "{0} AllReduce: opCount 0 count 8 datatype 7 root 0 comm 0x{1} stream 0x3\n",
                heading, id, id < 2 ? rank % 2 : rank / 2);
        }
    }
    const Json run = replay_text(log);
    EXPECT_EQ(run["ranks"], 4);
    EXPECT_EQ(run["collectives"].size(), 4);
}

TEST(AllprofFiles, WaitallWaitsForItsWholeArray) {
    expect_replay("dialects/liballprof_waitall", 2858);
}

/// Two ranks make these calls, and compute for 1 ms. In them, {0} is the rank and {1} the other.
Json replay_calls(const std::string& calls, const std::string& world = "0") {
    const ScratchFolder folder;
    for (int rank = 0; rank < 2; ++rank) {
        const std::string communicator = fmt::format("{},{},2", world, rank);
        folder.write(fmt::format("pmpi-trace-rank-{}.txt", rank),
                     fmt::format(fmt::runtime(calls), rank, 1 - rank, communicator) +
                         "MPI_Finalize:1000:-\n");
    }
    inspected(folder.path());
    return json_of("replay " + folder.path());
}

// 48 MB take 0.97 ms.
constexpr double kAwaited = 1.97e6;
constexpr const char* kSend = "MPI_Isend:0:1:6000000:11,8,8:{1}:1:{2}:";
constexpr const char* kReceive = "MPI_Irecv:0:1:6000000:11,8,8:{1}:1:{2}:";

TEST(AllprofFiles, EachWayToFinishARequestHoldsUpWhatFollows) {
    const auto time_with = [](const std::string& first, const std::string& second,
                              const std::string& calls) {
        return time_ns(
            replay_calls(fmt::format("{}{}:0\n{}{}:0\n{}", kSend, first, kReceive, second, calls)));
    };
    EXPECT_NEAR(time_with("800", "808", ""), 1e6, 2e4);
    EXPECT_NEAR(time_with("800", "804", "MPI_Waitall:0:2:800:0:0\n"), kAwaited, 2e4);
    EXPECT_NEAR(time_with("800", "808", "MPI_Waitany:0:2:800:1:0:0\nMPI_Waitany:0:2:800:1:0:0\n"),
                kAwaited, 2e4);
    EXPECT_NEAR(time_with("800", "808", "MPI_Test:0:808:1:0:0\n"), kAwaited, 2e4);
    // Both went through one variable into an array.
    EXPECT_NEAR(time_with("800", "800", "MPI_Waitall:0:2:4000:0:0\n"), kAwaited, 2e4);
}

TEST(AllprofFiles, PersistentRequestsRunAtEachStart) {
    const std::string round = "MPI_Startall:0:2:800:0\nMPI_Waitall:0:2:800:0:0\n";
    const Json run = replay_calls(
        "MPI_Send_init:0:1:5:11,8,8:{1}:1:{2}:800:0\nMPI_Recv_init:0:1:5:11,8,8:{1}:1:{2}:808:0\n" +
        round + round + round);
    EXPECT_EQ(run["bytes"], 2 * 3 * 40);
}

TEST(AllprofFiles, UnevenCollectivesMoveWhatTheyState) {
    EXPECT_EQ(replay_calls("MPI_Alltoallv:0:1:2:7,7:3:0,7:11,8,8:4:5:7,7:6:0,7:11,8,8:{2}:0\n"
                           "MPI_Gatherv:0:1:3:11,8,8:2:3:9,3:4:0,9:11,8,8:0:{2}:0\n"
                           "MPI_Scatterv:0:1:2:9,5:3:0,9:11,8,8:4:5:11,8,8:0:{2}:0\n")["bytes"],
              8 * (2 * 7 + 3 + 5));
}

TEST(AllprofFiles, MpichNamesAnySourceAndNoProcessTheOtherWayRound) {
    const Json run = replay_calls(
        "MPI_Recv:0:1:5:11,8,8:-1:1:{2}:0:0\n"
        "MPI_Sendrecv:0:1:5:11,8,8:{1}:1:2:5:11,8,8:-2:1:{2}:0:0\n",
        "1140850688");
    EXPECT_EQ(run["bytes"], 80);
    EXPECT_THAT(notes_of(run), testing::Not(HasSubstr("no receive matched")));
}

}  // namespace
}  // namespace hcasim::test
