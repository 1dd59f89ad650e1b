// Collectives, GPU servers, placement, and results in the user's terms.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Json replay_graph(int ranks, const std::string& statements, const std::string& options = "",
                  int status = 0) {
    return replay_text(fmt::format("hcasim-graph 1\nranks {}\n{}", ranks, statements), options,
                       status);
}

TEST(CollectiveRuns, EachAlgorithmComputesTheRightBytes) {
    std::string all = "rank all\nbarrier\n";
    for (const char* name : {"allreduce", "allgather", "reducescatter", "alltoall", "sendrecv",
                             "broadcast", "reduce", "gather", "scatter"}) {
        all += fmt::format("{0} 3\nasync {0} 100003\n", name);
    }
    for (const char* algorithm :
         {"ring", "tree", "halving-doubling", "direct", "hierarchical", "auto"}) {
        for (const auto& [ranks, options] : std::vector<std::pair<int, std::string>>{
                 {1, ""},
                 {2, "--net roce --transport tcp"},
                 {5, "--qps 3 --loss 0.01"},
                 {7, "--channels 2 --chunk 4KiB"},
                 {12, "--set server.gpus=4 --placement random"},
                 {11, "--server h100 --library mpi --net roce"}}) {
            const Json run = replay_graph(
                ranks, all, fmt::format("--payload --algorithm {} {}", algorithm, options));
            EXPECT_EQ(run["payload"]["mismatches"], 0) << algorithm << ranks;
            EXPECT_EQ(run["payload"]["verified_bytes"], run["bytes"]) << algorithm << ranks;
            EXPECT_EQ(run["bytes"] > 0, ranks > 1);
        }
    }
}

TEST(CollectiveRuns, LatencyGrowsWithTheAlgorithmsSteps) {
    const auto steps = [](const std::string& algorithm, int ranks) {
        return figure(fmt::format("collective allreduce --size 64 --link-latency 500us --ranks {} "
                                  "--algorithm {}",
                                  ranks, algorithm),
                      "time_us") /
               1000;
    };
    EXPECT_NEAR(steps("ring", 16), 2 * 15, 0.2);
    EXPECT_NEAR(steps("tree", 16), 2 * 4, 0.2);
    EXPECT_NEAR(steps("halving-doubling", 16), 2 * 4, 0.2);
    EXPECT_NEAR(steps("direct", 16), 2, 0.2);
    EXPECT_NEAR(steps("hierarchical", 16), 2 * (1 + 3), 0.2);
    EXPECT_NEAR(steps("auto", 16), 2 * 4, 0.2);
}

TEST(CollectiveRuns, LaunchAndReductionTakeTheirTime) {
    const std::string line = "collective reducescatter --ranks 2 --size 2MB --algorithm ring ";
    const double plain = figure(line, "time_us");
    EXPECT_NEAR(figure(line + "--set collective.launch=30us", "time_us"), plain + 30, 0.5);
    EXPECT_NEAR(figure(line + "--set collective.reduction_rate=80G", "time_us"), plain + 100, 2);
}

TEST(CollectiveRuns, SeveralQpsTakeSeveralPaths) {
    const std::string line =
        "collective sendrecv --ranks 2 --size 8MiB --net roce --topology leaf-spine:2,8,1 "
        "--cc none --set fabric.uplink_rate=100G --qps ";
    EXPECT_LT(figure(line + "16", "time_us"), figure(line + "1", "time_us") / 2);
}

TEST(Servers, TrafficStaysInsideAServerAndSharesItsLinks) {
    const std::string server =
        "--set server.gpus=4 --set scale_up.rate=800G --set scale_up.efficiency=0.5";
    const Json one = replay_graph(4, "rank 0\nrecv 50MB from 1\nrank 1\nsend 50MB to 0", server);
    EXPECT_NEAR(time_ns(one), 1'000'000, 5000);
    EXPECT_EQ(one["scale_up_bytes"], 50'000'000);
    EXPECT_EQ(one["packets"]["data"], 0);
    const Json three =
        replay_graph(4,
                     "rank 0\nasync recv 50MB from 1\nasync recv 50MB from 2\nrecv 50MB from 3\n"
                     "rank 1-3\nsend 50MB to 0",
                     server);
    EXPECT_NEAR(time_ns(three), 3'000'000, 10'000);
}

TEST(Servers, ARingCrossesOnEachRailAndNeverASpine) {
    const Json run = json_of(
        "collective allreduce --ranks 32 --size 64MiB --server a100 --topology rail:4,8,4,1");
    // One hop in eight leaves a server.
    EXPECT_EQ(run["scale_up_bytes"], run["bytes"].get<std::uint64_t>() / 8 * 7);
    // Eight adapters of 25 GB/s, which one spine could not carry.
    EXPECT_GT(run["results"][0]["busbw_gbs"], 6 * 25);
    EXPECT_LT(run["results"][0]["busbw_gbs"], 8 * 25);
    EXPECT_EQ(run["config"]["nic"]["profile"], "cx6");
    EXPECT_EQ(
        json_of("collective barrier --ranks 128 --server h100")["config"]["fabric"]["topology"],
        "rail:16,8,16,2,8");
    EXPECT_EQ(
        json_of("collective barrier --ranks 2 --nic cx5 --server h100")["config"]["nic"]["profile"],
        "cx5");
}

TEST(Placement, ChoosesHostsByPolicyOrFile) {
    const ScratchFolder folder;
    const auto hosts = [](const std::string& options) {
        const Json run =
            replay_graph(4, "rank all\nallreduce 100KB\nasync send 99 to +1\nrecv 99 from -1",
                         "--payload --topology leaf-spine:3,2,4 --placement " + options);
        return run["jobs"][0].value("hosts", std::vector<int>{});
    };
    EXPECT_THAT(hosts("packed"), ElementsAre());
    EXPECT_THAT(hosts("spread"), ElementsAre(0, 4, 8, 1));
    EXPECT_THAT(hosts(folder.write("hosts", "11 3\nhost7 # last but one\n0\n")),
                ElementsAre(11, 3, 7, 0));
    EXPECT_EQ(hosts("random"), hosts("random"));
    EXPECT_NE(hosts("random"), hosts("random --seed 2"));
    expect_refusal("collective barrier --ranks 2 --placement " + folder.write("twice", "1\n1\n"),
                   "twice:2: host 1 already");
    expect_refusal("collective barrier --ranks 3 --placement " + folder.write("few", "1 2"),
                   "names 2 hosts");
}

TEST(Placement, JobsThatShareAnUplinkSlowEachOther) {
    const ScratchFolder folder;
    const std::string job =
        folder.write("job", "hcasim-graph 1\nrank 0\nsend 20MB to 1\nrank 1\nrecv 20MB from 0\n");
    const std::string line = fmt::format(
        "replay {0} --ranks 2 --job {0}@2 --topology leaf-spine:2,1,2 --placement ", job);
    const Json apart = json_of(line + "packed" + kBareLink);
    const Json sharing = json_of(line + "spread");
    EXPECT_EQ(sharing["ranks"], 4);
    for (const int number : {0, 1}) {
        EXPECT_NEAR(apart["jobs"][number]["time_ns"], 405'000 / kFrameShare, 5000);
        EXPECT_NEAR(sharing["jobs"][number]["time_ns"], 810'000 / kFrameShare, 10'000);
    }
}

TEST(Placement, FlowsNameAnHpccTopologysNodesAndOnlyEndpointsGetRanks) {
    const ScratchFolder folder;
    const std::string topology =
        " --topology " + folder.write("net", "3 1 2\n0\n0 1 100Gbps 1us 0\n0 2 100Gbps 1us 0\n");
    const Json run = json_of("replay " + folder.write("flows", "1\n2 1 3 100 5000 0\n") + topology);
    EXPECT_EQ(run["flows"][0]["source"], 1);
    EXPECT_EQ(run["flows"][0]["destination"], 0);
    expect_refusal("replay " + folder.write("flows", "1\n2 0 3 100 5000 0\n") + topology,
                   "flows:2: node 0 is no host");
    const std::string simai =
        folder.write("simai",
                     "4 2 1 1 4 A100\n2 3\n0 2 2400Gbps 25ns 0\n1 2 2400Gbps 25ns 0\n"
                     "0 3 100Gbps 1us 0\n1 3 100Gbps 1us 0\n");
    EXPECT_EQ(json_of("collective barrier --ranks 2 --topology " + simai)["status"], "ok");
    expect_refusal("collective barrier --ranks 3 --topology " + simai, "2 hosts");
}

TEST(UsersTerms, AStragglerIsOnTheCriticalPathAndTheOthersWait) {
    const std::string step = "rank all\ncompute 1ms\nallreduce 8\ncompute 100us";
    const Json run = replay_graph(4, step, "--straggler 2:3 --compute-scale 0.5" + kBareLink);
    EXPECT_NEAR(time_ns(run), 1'650'000, 10'000);
    EXPECT_EQ(run["compute_ns"], (3 * 550'000 + 1'650'000) / 4);
    EXPECT_NEAR(run["exposed_communication_ns"], 3 * 1'000'000.0 / 4, 10'000);
    const Json& path = run["critical_path"];
    EXPECT_EQ(path["compute_ns"], 1'650'000);
    EXPECT_NEAR(path["collectives_ns"].get<double>() + path["messages_ns"].get<double>(),
                time_ns(run) - 1'650'000, 0.01);
    EXPECT_EQ(path["longest"][0]["rank"], 2);
    EXPECT_THAT(path["longest"][0]["place"].get<std::string>(), HasSubstr("line 4 of"));
    // The wait for the straggler is not the collective's.
    EXPECT_LT(run["collectives"][0]["time_us"], 10);
    expect_refusal("collective barrier --ranks 2 --set workload.stragglers=2:2",
                   "there is no rank 2");
}

TEST(UsersTerms, CommunicationBesideComputationIsOverlapped) {
    const Json run = replay_graph(
        4, "group pair size 2\nrank all\nasync allreduce 20MB group pair\ncompute 100us");
    EXPECT_NEAR(run["overlapped_communication_ns"], 100'000, 1000);
    EXPECT_NEAR(run["exposed_communication_ns"], time_ns(run) - 100'000, 1000);
    const Json& row = run["collectives"][0];
    EXPECT_EQ(row["group"], "pair");
    EXPECT_EQ(row["count"], 2);
    EXPECT_NEAR(row["busbw_gbs"], 20e6 / time_ns(run), 0.1);
}

TEST(UsersTerms, APipelineHasItsBubble) {
    std::string rows = "once -1 0 NONE 0 0 NONE 0 0 NONE 0 0\n";
    for (int microbatch = 0; microbatch < 6; ++microbatch) {
        rows +=
            "a -1 400000 NONE 0 900000 NONE 0 0 NONE 0 0\nb -1 600000 NONE 0 1100000 NONE 0 0 NONE "
            "0 0\n";
    }
    const Json run = replay_text(
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 pp: 4 ga: 6 "
        "all_gpus: 8 pp_comm: 1000\n13\n" +
        rows);
    // (microbatches + stages - 1) times a forward and a backward pass, each after at most a
    // message.
    constexpr double kMessageNs = 2500;
    EXPECT_GT(time_ns(run), (6 + 4 - 1) * 3e6);
    EXPECT_LT(time_ns(run), (6 + 4 - 1) * (3e6 + 2 * kMessageNs));
    EXPECT_EQ(run["messages"], 2 * 6 * 3 * 2);
}

TEST(TraceCases, CollectivesMatchByGroup) {
    const Json run = replay_graph(8,
                                  "group upper ranks 4-7\nrank 0-3\nallgather 80KB\n"
                                  "rank 4-7\nallreduce 40KB group upper\nallgather 80KB",
                                  "--payload");
    EXPECT_EQ(run["bytes"], 2 * 3 * 40'000 + 7 * 80'000);
}

TEST(TraceCases, ACollectiveOfNoBytesReleasesWhatFollows) {
    EXPECT_EQ(time_ns(replay_graph(4, "rank all\ncompute 1us\nallreduce 0\ncompute 2us",
                                   "--server h100")),
              3000);
}

TEST(TraceCases, OnlyABufferedSendNeedsNoReceive) {
    const std::string ring = "rank all\nsend 1MB to +1 {}\nrecv 1MB from -1";
    EXPECT_EQ(replay_graph(3, fmt::format(fmt::runtime(ring), "buffered"),
                           "--payload")["payload"]["verified_bytes"],
              3'000'000);
    EXPECT_THAT(replay_graph(3, fmt::format(fmt::runtime(ring), ""), "", 1)["problems"][0]
                    .get<std::string>(),
                HasSubstr("rank 0 waits for rank 1 to receive 1000000 bytes"));
}

}  // namespace
}  // namespace hcasim::test
