#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

constexpr std::array kLibraries{"--library mpi", "--library nccl"};

Json play_graph(int ranks, const std::string& body, const std::string& options = "",
                int status = 0) {
    return replay_text(fmt::format("hcasim-graph 1\nranks {}\n{}", ranks, body), options, status);
}

void expect_graph_refused(const std::string& body, const std::string& cause) {
    const ScratchFolder folder;
    expect_refusal("replay " + folder.write("a.graph", "hcasim-graph 1\nranks 2\n" + body), cause);
}

Json row_labelled(const Json& run, const char* label) {
    for (const Json& row : run["labels"]) {
        if (row["label"] == label) {
            return row;
        }
    }
    return {};
}

TEST(Loops, RunAsIfWrittenOut) {
    EXPECT_EQ(
        time_ns(play_graph(
            1, "rank 0\nrepeat 3\ncompute 1us\nrepeat 4\ncompute 10us\nend\nend\ncompute 5us")),
        128'000);
    // Each turn waits for the background work of the turn before.
    EXPECT_EQ(
        time_ns(play_graph(
            1, "rank 0\nrepeat 3\nwait side\ncompute 1us\nside: async compute 10us stream 1\nend")),
        33'000);
}

TEST(Loops, AreRefusedWithTheirLine) {
    expect_graph_refused("rank all\nrepeat 2\ncompute 1us", ":4: this 'repeat' has no 'end'");
    expect_graph_refused("rank 0\nrepeat 2\nrank 1\nend", ":4: this 'repeat' has no 'end'");
    expect_graph_refused("rank all\nend", ":4: this 'end' has no 'repeat'");
    expect_graph_refused("rank all\nrepeat 0\nend", "at least 1 turn");
    expect_graph_refused("rank all\nrepeat 2\nwait nobody\nend", ":5: no operation in this loop");
    expect_graph_refused("rank all\nrepeat 100000\nrepeat 100000\ncompute 1ns\nend\nend",
                         "more than 50,000,000 statements");
}

TEST(UnevenAllToAll, TheBusiestLinkSetsItsTime) {
    for (const char* library : kLibraries) {
        for (const char* way : {"to", "from"}) {
            const Json run =
                play_graph(4, fmt::format("rank all\nalltoallv {} 0,100KB,10MB,7", way),
                           fmt::format("{} --payload", library));
            EXPECT_EQ(run["bytes"], 3 * (100'000 + 10'000'000 + 7)) << library;
            EXPECT_EQ(run["payload"]["mismatches"], 0) << library;
            EXPECT_GE(run["payload"]["verified_bytes"], run["bytes"]) << library;
            // 30 MB through rank 2's link.
            EXPECT_THAT(time_ns(run), testing::AllOf(testing::Gt(600e3), testing::Lt(720e3)))
                << library;
        }
    }
}

TEST(UnevenAllToAll, EachRankMayHaveItsOwnSizes) {
    const std::string body =
        "group g ranks 2,0,1\nrank 0\nalltoallv to 3MB,9MB,0 group g\n"
        "rank 1-2\nalltoallv to 0,1MB,0 group g";
    for (const char* library : kLibraries) {
        // Rank 0 is the second member, so its 9 MB stay where they are.
        EXPECT_EQ(play_graph(3, body, library)["bytes"], 5'000'000) << library;
        EXPECT_EQ(play_graph(3, body, fmt::format("{} --fast", library))["bytes"], 5'000'000)
            << library;
    }
    expect_graph_refused("rank all\nalltoallv to 1,2,3", "lists 3 sizes, and its group has 2");
    expect_graph_refused("rank 0\nalltoallv to 1,2\nrank 1\nalltoallv from 1,2", "unmatched");
}

TEST(Labels, HavePercentilesAndTheirShareOfTheWaiting) {
    const Json run = play_graph(
        2,
        "rank all\nrepeat 9\nallreduce 1MB label small\nend\nallreduce 10MB label small\n"
        "async allreduce 5MB label hidden\ncompute 1ms label work");
    const Json small = row_labelled(run, "small");
    EXPECT_EQ(small["count"], 20);
    EXPECT_EQ(small["bytes"], 2 * 19'000'000);
    EXPECT_NEAR(small["p50_us"], 27, 7);
    EXPECT_NEAR(small["p99_us"], 210, 10);
    EXPECT_NEAR(small["exposed_ns"], time_ns(run) - 1e6, 2000);
    EXPECT_EQ(row_labelled(run, "hidden")["exposed_ns"], 0);
    EXPECT_NEAR(row_labelled(run, "work")["p50_us"], 1000, 5);
    const Json& collective = run["collectives"][0];
    EXPECT_NEAR(collective["p50_us"], 27, 7);
    EXPECT_NEAR(collective["p99_us"], 210, 10);
}

TEST(Labels, AreInTheFlowsAsText) {
    for (const char* library : kLibraries) {
        const ScratchFolder folder;
        const std::string path = folder.write("flows.csv", "");
        play_graph(2, "rank 0\nsend 100KB to 1 label =kv\nrank 1\nrecv 100KB from 0",
                   fmt::format("{} --flows-csv {}", library, path));
        EXPECT_THAT(contents_of(path),
                    testing::AllOf(HasSubstr("time_ns,label\n"), testing::EndsWith(",\"'=kv\"\n")));
    }
}

TEST(Classes, AMessageInItsOwnClassPassesAQueue) {
    const auto median = [](const char* mark, const char* library) {
        const std::string body = fmt::format(
            "rank 0\nasync recv 20MB from 1\nasync recv 20MB from 2\nasync recv 20MB from 3\n"
            "compute 200us\nrepeat 5\nsend 64 to 4 {0}\nrecv 64 from 4 label ping\nend\n"
            "rank 1-3\nsend 20MB to 0\nrank 4\nrepeat 5\nrecv 64 from 0\nsend 64 to 0 {0}\nend",
            mark);
        const Json run = play_graph(5, body, fmt::format("{} --payload", library));
        EXPECT_EQ(run["payload"]["mismatches"], 0);
        return row_labelled(run, "ping")["p50_us"].get<double>();
    };
    for (const char* library : kLibraries) {
        EXPECT_LT(median("class 1", library), median("", library) - 8) << library;
    }
    expect_graph_refused("rank 0\nbarrier class 1\nrank 1\nbarrier", "in class 1");
}

TEST(LayerTables, InterleavingShrinksTheBubble) {
    std::string text =
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 pp: 4 ga: 8 vpp: 2 "
        "all_gpus: 4 pp_comm: 1000\n16\n";
    for (int microbatch = 0; microbatch < 8; ++microbatch) {
        text +=
            "a -1 500000 NONE 0 1000000 NONE 0 0 NONE 0 0\nb -1 500000 NONE 0 1000000 NONE 0 0 "
            "NONE 0 0\n";
    }
    const Json run = replay_text(text, kBareLink);
    EXPECT_NEAR(time_ns(run), (8 + 3.0 / 2) * 3e6, 40'000);
    EXPECT_EQ(run["messages"], 8 * 7 * 2);
}

}  // namespace
}  // namespace hcasim::test
