// Runs under mpirun against the same in one process.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

class Parallel : public testing::Test {
protected:
    void SetUp() override {
        if (HCASIM_MPI == 0 || run_shell("command -v mpirun").status != 0) {
            GTEST_SKIP() << "built without MPI, or there is no mpirun";
        }
    }

    static std::string mpirun(int processes, const std::string& arguments) {
        // Open MPI leaks what it allocates as it starts.
        return fmt::format(
            "ASAN_OPTIONS=detect_leaks=0 timeout 300 "
            "mpirun --allow-run-as-root --oversubscribe -n {} {} {}",
            processes, HCASIM_PROGRAM, arguments);
    }

    /// Gives what it printed on standard error.
    static std::string expect_identical(const std::string& arguments, int status = 0) {
        SCOPED_TRACE(arguments);
        Json alone = json_of(arguments, status);
        alone.erase("host");
        std::string error;
        for (const int processes : {2, 4}) {
            const Outcome outcome = run_shell(mpirun(processes, arguments + " --json -"));
            EXPECT_EQ(outcome.status, status) << outcome.error;
            Json shared = Json::parse(outcome.out);
            shared.erase("host");
            EXPECT_EQ(Json::diff(alone, shared), Json::array()) << processes << " processes";
            error = outcome.error;
        }
        return error;
    }
};

TEST_F(Parallel, FlowsUnderLossAndAdaptiveRouting) {
    for (const char* net : {"ib", "roce"}) {
        const std::string error =
            expect_identical(fmt::format("traffic permutation --hosts 128 --size 100KB --topology "
                                         "fat-tree:8 --loss 0.01 --routing adaptive --net {}",
                                         net));
        EXPECT_THAT(error, testing::Not(testing::HasSubstr("one process")));
    }
}

TEST_F(Parallel, PausesAndTheirSymptoms) {
    const std::string incast =
        "traffic incast --hosts 16 --size 2MB --topology fat-tree:4 --net roce --cc none "
        "--switch-buffer 100KB";
    EXPECT_GT(json_of(incast)["packets"]["pause"], 0);
    expect_identical(incast);
}

TEST_F(Parallel, CollectivesWithRealBytesAndServers) {
    expect_identical(
        "collective allreduce --ranks 16 --size 1MB --topology fat-tree:4 --net uet --payload");
    expect_identical(
        "collective alltoall --ranks 32 --size 1MB --server h100 --topology rail:4,8,1,2");
}

TEST_F(Parallel, AnMpiTraceWithItsCriticalPath) {
    expect_identical(
        "replay " HCASIM_SOURCE_DIR
        "/traces/examples/lammps_melt.graph --topology leaf-spine:4,2,1 --net roce --cc hpcc");
}

TEST_F(Parallel, FlowsThatTriggerOthers) {
    const ScratchFolder folder;
    expect_identical(
        "replay --topology leaf-spine:4,2,1 " +
        folder.write(
            "flows",
            "Nodes 4\nConnections 3\nTriggers 1\n0->1 id 1 start 0 size 50000 send_done_trigger 1\n"
            "1->2 id 2 start 0 size 90000 recv_done_trigger 1\n3->0 id 3 trigger 1 size "
            "50000\ntrigger id 1 barrier count 2\n"));
}

TEST_F(Parallel, AStallNamesTheRanksOfEveryProcess) {
    const ScratchFolder folder;
    expect_identical(
        "replay --topology leaf-spine:4,2,1 " +
            folder.write("graph",
                         "hcasim-graph 1\nranks 4\nrank all\nrecv 8 from -1\nsend 8 to +1\n"),
        1);
}

TEST_F(Parallel, WhatCannotBeDividedRunsInOneProcess) {
    EXPECT_THAT(expect_identical("traffic incast --hosts 4 --size 10KB --explain"),
                testing::HasSubstr("--explain needs the whole cluster in one process"));
}

TEST_F(Parallel, BadInputIsReportedOnce) {
    const Outcome outcome = run_shell(mpirun(2, "replay /no/such/trace"));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.error, testing::HasSubstr("hcasim: /no/such/trace"));
    EXPECT_EQ(outcome.error.find("hcasim: "), outcome.error.rfind("hcasim: "));
}

TEST_F(Parallel, ARankThatFailsEndsTheRun) {
    const Outcome outcome = run_shell(mpirun(2,
                                             "traffic permutation --hosts 4 --size 1MB --topology "
                                             "leaf-spine:4,2,1 --fault 'drop host=3 p=1'"));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.error, testing::HasSubstr("retry"));
}

}  // namespace
}  // namespace hcasim::test
