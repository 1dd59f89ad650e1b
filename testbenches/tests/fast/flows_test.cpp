// The flows of --fast, against the same run with every packet.

#include "testbenches/tests/fast/as_the_full_run.h"

namespace hcasim::test {
namespace {

const std::string kIncast = "traffic incast --hosts 8 --size 30MB --topology leaf-spine:2,1,4 ";

void expect_flows(const std::string& line) {
    EXPECT_GT(expect_as_the_full_run(line)["flow_share"], 0.9) << line;
}

/// With no shortcut, nothing may differ at all.
void expect_packets(const std::string& line, const std::string& reason) {
    SCOPED_TRACE(line);
    const Json full = json_of(line);
    const Json fast = json_of(line + " --fast");
    EXPECT_EQ(time_ns(fast), time_ns(full));
    EXPECT_EQ(fast["packets"], full["packets"]);
    EXPECT_THAT(fast["notes"].dump(), testing::HasSubstr(reason));
}

/// Three senders have a port of the last switch each, and four share one. Credits and PFC share its
/// output by port, so the three have a quarter each, and are done after 4 of the 7 messages' time.
TEST(Flows, ALosslessFabricSharesAnOutputByItsInputs) {
    constexpr double kMessageNs = 30e6 / 49.1;
    for (const char* net : {"--net ib", "--net roce --cc none --set switch.buffer=256KiB"}) {
        const Json run = json_of(kIncast + net + " --fast");
        ASSERT_EQ(run["fast"]["flow_share"], 1) << net;
        for (const Json& flow : run["flows"]) {
            const double messages = flow["source"] < 4 ? 4 : 7;
            EXPECT_NEAR(flow["time_ns"].get<double>() / kMessageNs, messages, 0.03 * messages)
                << net;
        }
    }
}

TEST(Flows, TakeTheCablesThatTheirPacketsWould) {
    for (const char* options :
         {"--net ib", "--net roce --cc none --seed 1", "--net roce --cc none --seed 2"}) {
        const std::string line = fmt::format(
            "traffic permutation --hosts 16 --size 20MB --topology fat-tree:4 {}", options);
        const Json full = json_of(line)["flows"];
        const Json fast = json_of(line + " --fast")["flows"];
        for (std::size_t flow = 0; flow < full.size(); ++flow) {
            EXPECT_NEAR(fast[flow]["time_ns"].get<double>() / full[flow]["time_ns"].get<double>(),
                        1, 0.1)
                << options << ", flow " << flow;
        }
    }
}

TEST(Flows, FollowDcqcnAndNscc) {
    expect_flows("traffic incast --hosts 5 --size 200MB --net roce");
    expect_flows("traffic incast --hosts 5 --size 100MB --net uet");
}

TEST(Flows, CarryNcclsRingsAcrossAContendedSpine) {
    for (const char* net : {"ib", "roce", "uet"}) {
        expect_flows(fmt::format(
            "collective reducescatter --ranks 16 --size 256MB --server h100 "
            "--set server.gpus=1 --topology leaf-spine:4,2,4 --placement random --net {}",
            net));
    }
}

TEST(Flows, CarryEachOfNcclsProtocolsAndWaysWithQps) {
    for (const char* options : {"--nccl NCCL_PROTO=LL128", "--qps 3",
                                "--nccl NCCL_IB_QPS_PER_CONNECTION=2", "--nccl NCCL_ALGO=Tree"}) {
        const Json fast = expect_as_the_full_run(fmt::format(
            "collective allreduce --ranks 4 --size 32MB --server a100 --set server.gpus=1 {}",
            options));
        EXPECT_GT(fast["skipped_share"], 0.5) << options;
    }
}

TEST(Flows, KeepToTheLimitOfPcie) {
    expect_flows(
        "collective allreduce --ranks 4 --size 100MB --net roce --qps 2 --set pcie.link=gen4x16");
}

TEST(Flows, AFullSendQueueWaitsForThem) {
    expect_flows(
        "collective alltoall --ranks 4 --size 64MB --chunk 256KiB --set player.send_depth=2 "
        "--explain");
}

TEST(Flows, GiveWayToPacketsWhereAQueueMayOverflow) {
    expect_packets("traffic incast --hosts 3 --size 400MB --net roce --pfc off --cc none",
                   "a queue may overflow");
    expect_packets("traffic incast --hosts 3 --size 100MB --net roce --cc none --headroom 1KB",
                   "a queue may overflow");
}

TEST(Flows, GiveWayToPacketsWhereTheyCannotVouchForThemselves) {
    expect_packets("traffic incast --hosts 9 --size 100MB --net roce --cc timely",
                   "this congestion control");
    expect_packets(
        "traffic permutation --hosts 4 --size 300MB --net ib+roce --set gateway.rate=100G "
        "--set gateway.buffer=64MiB",
        "two fabrics");
    expect_packets("collective allreduce --ranks 4 --size 200MB --net roce --link-latency 200us",
                   "the cables are long");
    expect_packets("traffic permutation --hosts 9 --size 5MB --topology torus:3x3", "up a tree");
}

TEST(Flows, StopOnlyForTheMomentsAroundAChange) {
    const std::string line =
        "traffic permutation --hosts 8 --size 100MB --topology leaf-spine:2,2,4 ";
    expect_as_the_full_run(line + "--event 'down leaf0 spine0 at=500us'");
    expect_flows(line + "--event 'down leaf0 spine0 at=100s'");
    const std::string slowed = line + "--event 'set host0 rate=100G at=1500us'";
    EXPECT_GT(expect_as_the_full_run(slowed)["flow_share"], 0.1);
    EXPECT_EQ(json_of(slowed + " --fast")["fabric"]["events"][0]["time_ns"], 1.5e6);
}

/// --explain leaves them the only shortcut. The change comes after a tenth of the run.
TEST(Flows, TakeOverAgainAfterAChange) {
    const std::string line =
        "collective allreduce --ranks 4 --size 256MB --server h100 --set server.gpus=1 --net roce "
        "--event 'set host0 rate=200G at=1500us' --explain";
    const Json fast = expect_as_the_full_run(line);
    EXPECT_GT(fast["flow_share"], 0.7);
    EXPECT_LT(fast["flow_share"], 0.95);
}

/// Megabytes are in the switch when packets take over. They must not leave by a link of their own.
TEST(Flows, GiveWhatIsQueuedBackToTheAdapters) {
    const Json fast = expect_as_the_full_run(
        "traffic incast --hosts 8 --size 30MB --net roce --cc none --topology leaf-spine:2,4,4 "
        "--event 'set host1 rate=200G at=2100us'");
    EXPECT_GT(fast["flow_share"], 0.1);
}

TEST(Flows, WaitBehindWhatTheAdaptersStillHave) {
    const Json fast = expect_as_the_full_run(
        "collective reducescatter --ranks 8 --size 100MB --iters 1 --net roce --server h100 "
        "--set server.gpus=2 --topology leaf-spine:2,4,4 --placement spread "
        "--event 'set host1 rate=200G at=396us'");
    EXPECT_GT(fast["flow_bytes"], 0);
}

TEST(Flows, KeepDcqcnsRatesThroughAChange) {
    const std::string step =
        "async broadcast 4MB\ncompute 1000us\nasync allgather 16MB\ncompute 200us\n"
        "async reducescatter 16MB\ncompute 200us\n";
    const Json fast =
        expect_graph_as_the_full_run("ranks 8\nrank all\n" + repeated(step, 5),
                                     "--net roce --topology leaf-spine:2,2,4 --placement spread "
                                     "--event 'set host1 rate=200G at=1471us'");
    EXPECT_GT(fast["flow_share"], 0.5);
}

TEST(Flows, LeaveOutTheCountsThatOnlyPacketsHave) {
    const Json run = json_of(kIncast + "--net roce --fast");
    for (const char* key : {"/packets/pause", "/packets/ecn_marked", "/counters/port_xmit_wait"}) {
        EXPECT_FALSE(run.contains(Json::json_pointer(key))) << key;
    }
    EXPECT_EQ(run["packets"]["dropped"], 0);
}

TEST(Flows, GiveOnlyThePercentilesThatTheyCanVouchFor) {
    const std::string calm = "collective allreduce --ranks 16 --size 2GB --server h100";
    const Json given = json_of(calm + " --fast")["message_latency_ns"];
    EXPECT_NEAR(
        given["p99"].get<double>() / json_of(calm)["message_latency_ns"]["p99"].get<double>(), 1,
        0.03);
    EXPECT_FALSE(given.contains("max"));
    // Which senders NSCC favours is chance, and so is whether over 1% wait for a timeout.
    for (const char* line :
         {"traffic incast --hosts 8 --size 30MB --net uet",
          "collective broadcast --ranks 8 --size 100MB --routing adaptive --topology "
          "leaf-spine:2,4,4 --placement random --event 'down leaf0 spine0 at=1766us' --seed 20"}) {
        const Json run = json_of(fmt::format("{} --fast", line));
        EXPECT_FALSE(run.contains("message_latency_ns")) << line;
        EXPECT_THAT(run["notes"].dump(), testing::HasSubstr("cannot vouch")) << line;
    }
}

TEST(Flows, ExplainNamesTheSameBottleneck) {
    for (const std::string& line :
         {kIncast + "--net ib", kIncast + "--net roce", kIncast + "--set pcie.link=gen3x16",
          std::string("collective allreduce --ranks 16 --size 64MB --server h100")}) {
        const auto part_of = [](const Json& run) {
            const std::string verdict = run["explain"]["bottleneck"];
            return verdict.substr(verdict.find(':'));
        };
        EXPECT_EQ(part_of(json_of(line + " --explain --fast")),
                  part_of(json_of(line + " --explain")))
            << line;
    }
}

TEST(Flows, TheSameSeedGivesTheSameRun) {
    const std::string line = kIncast + "--net roce --fast";
    EXPECT_EQ(json_of(line)["flows"], json_of(line)["flows"]);
}

/// One pair here differs by 6% with packets, and not at all with flows.
TEST(Flows, RankTwentyFabricsAsPacketsDo) {
    std::vector<std::pair<double, double>> times;
    for (const char* net : {"ib", "ib --routing adaptive", "roce", "roce --cc none", "uet"}) {
        for (const int spines : {1, 2, 3, 4}) {
            const std::string line = fmt::format(
                "collective allgather --ranks 12 --size 64MB --placement random "
                "--topology leaf-spine:3,{},4 --net {}",
                spines, net);
            times.emplace_back(time_ns(json_of(line)), time_ns(json_of(line + " --fast")));
        }
    }
    int pairs = 0;
    for (const auto& [full, fast] : times) {
        for (const auto& [other_full, other_fast] : times) {
            if (other_full > 1.07 * full) {
                EXPECT_GT(other_fast, fast);
                ++pairs;
            }
        }
    }
    EXPECT_GT(pairs, 100);
}

}  // namespace
}  // namespace hcasim::test
