#include "testbenches/tests/flow_files.h"

namespace hcasim::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// What is left of a link for full packets' payloads.
constexpr double kRoceShare = 4096.0 / (4096 + 82);

struct Sharing {
    double jain;
    double utilisation;
    std::uint64_t pauses;
};

Sharing share_a_port(int flows, int gbps, const std::string& options) {
    const Json run =
        json_of(fmt::format("traffic incast --net roce --hosts {} --size 16MB --rate {}G {}",
                            flows + 1, gbps, options));
    double sum = 0;
    double squares = 0;
    for (const Json& flow : run["flows"]) {
        sum += flow["gbps"].get<double>();
        squares += std::pow(flow["gbps"].get<double>(), 2);
    }
    return {sum * sum / flows / squares, flows * 16e6 * 8 / time_ns(run) / gbps / kRoceShare,
            run["packets"]["pause"]};
}

std::vector<std::string> symptoms_of(const Json& run) {
    std::vector<std::string> kinds;
    for (const Json& symptom : run["fabric"]["symptoms"]) {
        kinds.push_back(symptom["kind"]);
    }
    return kinds;
}

TEST(Dcqcn, LongFlowsShareAPortFairlyFullyAndAlmostWithoutPauses) {
    for (const int gbps : {25, 100, 400}) {
        for (const int flows : {2, 5, 16}) {
            SCOPED_TRACE(fmt::format("{} flows at {}G", flows, gbps));
            const Sharing sharing = share_a_port(flows, gbps, "");
            EXPECT_GE(sharing.jain, 0.95);
            // A few marks decide it: two flows get from 87 to 98% of the link, by the seed.
            const int seeds = flows == 2 ? 10 : 2;
            double utilisation = sharing.utilisation;
            for (int seed = 2; seed <= seeds; ++seed) {
                utilisation +=
                    share_a_port(flows, gbps, fmt::format("--seed {}", seed)).utilisation;
            }
            EXPECT_GE(utilisation / seeds * kRoceShare, 0.9);
            EXPECT_LT(sharing.pauses * 10, share_a_port(flows, gbps, "--cc none").pauses);
        }
    }
}

TEST(Dcqcn, CnpsAreRealPacketsOnTheirOwnPriority) {
    if (run_shell("command -v tshark").status != 0) {
        GTEST_SKIP() << "no tshark";
    }
    const ScratchFolder folder;
    const std::string path = folder.path("run.pcap");
    const Json run = json_of(
        "traffic incast --hosts 5 --size 2MB --net roce --set capture.snap_length=96 --pcap " +
        path);
    const auto count = [&path](const std::string& filter) {
        return std::ranges::count(run_shell(fmt::format("tshark -r {} -Y '{}'", path, filter)).out,
                                  '\n');
    };
    EXPECT_GT(run["packets"]["cnp"], 0);
    EXPECT_EQ(count("infiniband.bth.opcode == 0x81 && ip.dsfield.dscp == 48"),
              run["packets"]["cnp"]);
    EXPECT_EQ(count("ip.dsfield.ecn == 3 && ip.dsfield.dscp == 26"), run["packets"]["ecn_marked"]);
}

TEST(Dcqcn, SlowsTheResponderOfReadsAndWorksThroughTheRtl) {
    const std::string narrow =
        " --net roce --topology leaf-spine:2,1,1 --set fabric.uplink_rate=100G --iters 500";
    const Json reads = json_of("perf read_bw --size 256KiB" + narrow);
    EXPECT_GT(reads["counters"]["rp_cnp_handled"], 0);
    EXPECT_EQ(reads["packets"]["pause"], 0);
    HCASIM_NEEDS_RTL();
    const Json rtl = json_of("perf write_bw --rtl all --lockstep" + narrow);
    EXPECT_GT(rtl["counters"]["rp_cnp_handled"], 0);
    EXPECT_EQ(rtl["rtl"]["mismatches"], 0);
    expect_refusal("perf write_bw --net roce --rtl link --set dcb.strict=6", "ETS");
}

TEST(OtherCongestionControl, HpccAndTimelyShareAPortWithFewerPausesThanNone) {
    const Sharing hpcc = share_a_port(8, 100, "--cc hpcc");
    EXPECT_EQ(hpcc.pauses, 0);
    EXPECT_GT(hpcc.jain, 0.98);
    // Its target, less its 42 bytes a packet.
    EXPECT_NEAR(hpcc.utilisation, 0.95 * 4178 / 4220, 0.04);
    const Sharing timely = share_a_port(4, 100, "--cc timely");
    EXPECT_LT(timely.pauses * 2, share_a_port(4, 100, "--cc none").pauses);
    EXPECT_GT(timely.utilisation, 0.6);
}

TEST(OtherCongestionControl, EachSurvivesLossWithEitherRecovery) {
    for (const char* algorithm : {"dcqcn", "timely", "hpcc"}) {
        for (const char* recovery : {"go-back-n", "selective"}) {
            const Json run =
                json_of(fmt::format("traffic incast --hosts 9 --size 1MB --net roce --payload "
                                    "--loss 0.02 --cc {} --recovery {}",
                                    algorithm, recovery));
            EXPECT_EQ(run["payload"]["verified_bytes"], 8'000'000);
        }
    }
}

TEST(Pfc, HeadOfLineBlockingIsNamedAndDcqcnEndsIt) {
    const Json paused = victim_run("--net roce --cc none");
    EXPECT_LT(victim_gbps(paused), 160);
    EXPECT_THAT(paused["fabric"]["symptoms"][0]["message"].get<std::string>(),
                HasSubstr("from host0 to host7 through leaf1:7"));
    const Json controlled = victim_run("--net roce");
    EXPECT_GT(victim_gbps(controlled), 300);
    EXPECT_THAT(symptoms_of(controlled), testing::IsEmpty());
    EXPECT_THAT(symptoms_of(json_of("traffic incast --hosts 9 --size 10MB --net roce --cc none")),
                testing::IsEmpty());
}

TEST(Pfc, AStuckReceiversStormIsNamedAndTheWatchdogFreesItsVictim) {
    const std::string stuck = "--net roce --cc none --event 'stall host6 until=50ms'";
    const Json storm = victim_run(stuck);
    EXPECT_LT(victim_gbps(storm), 10);
    EXPECT_THAT(storm["fabric"]["symptoms"][0]["message"].get<std::string>(),
                HasSubstr("pause storm: host6 kept leaf1:1 paused"));
    const Json cleared = victim_run(stuck + " --watchdog 1ms");
    EXPECT_GT(victim_gbps(cleared), 150);
    EXPECT_THAT(symptoms_of(cleared), Contains("pfc_watchdog"));
    EXPECT_GT(cleared["packets"]["dropped_by_cause"]["watchdog"], 0);
}

TEST(Pfc, ADeadlockIsNamedAndTheWatchdogBreaksIt) {
    const std::string run =
        "traffic permutation --hosts 32 --size 4MB --topology torus:8,4 --engine minhop --net roce "
        "--cc none --switch-buffer 256KiB --payload";
    EXPECT_EQ(json_of(run, 1)["fabric"]["deadlock"].size(), 8);
    const Json cleared = json_of(run + " --watchdog 1ms");
    EXPECT_THAT(symptoms_of(cleared), Contains("pfc_deadlock"));
    EXPECT_EQ(cleared["payload"]["verified_bytes"], 32 * 4'000'000);
}

TEST(Pfc, APauseStopsOnlyItsPriorityWithOneQpOnItOrNone) {
    // Host 0 shares the uplink with a flow to a stuck host, on another priority.
    const Json run = replay_text(flow_file(4, {{1, 2, 20'000'000}, {0, 3, 20'000'000}}),
                                 "--net roce --cc none --topology leaf-spine:2,1,2 --on "
                                 "0:host.service_level=4 --event 'stall host2 until=10ms'");
    EXPECT_GT(gbps_from(run, 0), 250);
    EXPECT_NEAR(gbps_from(run, 1), 160e6 / 10.4e6, 0.5);
    EXPECT_EQ(run["packets"]["dropped"], 0);
}

TEST(Loss, GoodputFollowsTheAnalyticCurves) {
    // What is sent again after each loss: a round trip of 60 packets, the 23 in the transmit
    // buffer, the lost one and the one that shows its loss.
    constexpr double kWasted = 60 + 23 + 2;
    for (const double loss : {1e-5, 1e-4, 1e-3, 1e-2}) {
        const std::string run = fmt::format(
            "perf write_bw --net roce --rate 100G --link-latency 10us --size 1MiB --iters 400 "
            "--set transport.timeout=4 --loss {}",
            loss);
        const double selective = 100 * kRoceShare * (1 - loss);
        const double go_back_n = selective / (1 + (kWasted - 1) * loss);
        EXPECT_NEAR(figure(run, "gbps"), go_back_n, 0.03 * go_back_n) << loss;
        EXPECT_NEAR(figure(run + " --recovery selective", "gbps"), selective, 0.01 * selective)
            << loss;
    }
}

TEST(RoceV1, StaysInItsLayer2DomainAndSaysSo) {
    const std::string options = "--net roce1 --topology leaf-spine:2,2,2";
    EXPECT_EQ(replay_text(flow_file(4, {{0, 1, 9}, {3, 2, 9}}), options)["status"], "ok");
    expect_refusal("traffic incast --hosts 4 --size 9 " + options, "layer-2 domain");
    EXPECT_EQ(json_of("check " + options, 1)["findings"][0]["kind"], "layer2");
    EXPECT_EQ(json_of("traffic incast --hosts 4 --size 9 --set fabric.layer2=fabric " +
                      options)["status"],
              "ok");
}

TEST(Poisson, SlowdownIsOneOnAnIdleFabricAndGrowsWithLoad) {
    const ScratchFolder folder;
    const auto rows_at = [&folder](double load) {
        return json_of(
            fmt::format("traffic poisson --hosts 16 --net roce --topology fat-tree:4 --flows 100 "
                        "--load {} --sizes {}",
                        load, folder.write("sizes", "0 0\n1000 50\n400000 100\n")))["slowdown"];
    };
    const Json idle = rows_at(0.001);
    const Json busy = rows_at(0.6);
    ASSERT_EQ(idle.size(), 10);
    EXPECT_NEAR(idle[4]["bytes"], 1000, 100);
    for (std::size_t row = 0; row < idle.size(); ++row) {
        EXPECT_GE(idle[row]["p50"], 1);
        EXPECT_LT(idle[row]["p95"], 1.25);
        EXPECT_GT(busy[row]["p99"], 2);
    }
    expect_refusal("traffic incast --hosts 3 --sizes " + folder.path("sizes"), "for poisson");
}

TEST(Tcp, SharesAPortWithRoceByTheEtsWeightsAndRoceLosesNothing) {
    for (const int weight : {30, 50, 80}) {
        // At a switch's port, and at the adapter's.
        for (const char* pair : {"2:1", "0:1"}) {
            const Json run =
                json_of(fmt::format("perf write_bw --net roce --rate 100G --iters 2000 "
                                    "--background {} --set dcb.weights=3:{},0:{}",
                                    pair, weight, 100 - weight));
            EXPECT_NEAR(run["results"][0]["gbps"].get<double>() / kRoceShare, weight, 0.03 * weight)
                << pair;
            EXPECT_NEAR(run["background"]["gbps"].get<double>() * (4064 + 90) / 4064, 100 - weight,
                        3)
                << pair;
            EXPECT_EQ(run["packets"]["retransmitted"], 0);
        }
    }
}

TEST(Tcp, TheKernelsCostsSetItsLatencyAndOneCoresRate) {
    const std::string tcp = " --net roce --transport tcp --iters 200";
    const double latency = figure("perf send_lat" + tcp, "latency_us");
    EXPECT_GT(latency, 5 * figure("perf send_lat --net roce", "latency_us"));
    EXPECT_NEAR(figure("perf send_lat --set host.interrupt=14us" + tcp, "latency_us"), latency + 10,
                1);
    // For 64 KiB the receiver spends 8.2 us on the copy, 2 in the stack, and 2 on the rest.
    EXPECT_NEAR(figure("perf send_bw" + tcp, "gbps"), 65536 * 8 / 12.2e3, 3);
    EXPECT_GT(figure("perf send_bw --qps 4" + tcp, "gbps"), 140);
    expect_refusal("perf read_bw" + tcp, "cannot run on tcp");
    expect_refusal("perf send_bw --transport tcp", "Ethernet");
}

TEST(Tcp, RenoFillsALossyQueueAndDctcpDoesNot) {
    const std::string incast =
        "traffic incast --hosts 17 --size 8MB --net roce --rate 100G --transport tcp --payload";
    const Json reno = json_of(incast);
    const Json dctcp = json_of(incast + " --set tcp.cc=dctcp");
    EXPECT_GT(reno["packets"]["dropped_by_cause"]["buffer_full"], 0);
    EXPECT_EQ(dctcp["packets"]["dropped"], 0);
    for (const Json& run : {reno, dctcp}) {
        EXPECT_EQ(run["payload"]["verified_bytes"], 16 * 8'000'000);
        EXPECT_EQ(run["packets"]["pause"], 0);
    }
}

TEST(Tcp, CarriesCollectivesUnderLossAndStallsByNameOnADeadLink) {
    for (const char* options : {"--size 1000", "--size 3MB --mtu 1024",
                                "--size 3MB --set tcp.mss=1448 --background shift"}) {
        const std::string run = fmt::format(
            "collective allreduce --ranks 5 --net roce --payload --loss 0.01 {}", options);
        const Json tcp = json_of(run + " --transport tcp");
        EXPECT_EQ(tcp["payload"]["verified_bytes"], tcp["bytes"]);
        EXPECT_GT(tcp["bytes"], 0);
    }
    EXPECT_EQ(json_of("perf send_lat --net roce --transport tcp --loss 1", 1)["status"], "stalled");
}

TEST(Tcp, WiresharkReadsItsSegmentsAndTheirChecksums) {
    if (run_shell("command -v tshark").status != 0) {
        GTEST_SKIP() << "no tshark";
    }
    const ScratchFolder folder;
    const std::string path = folder.path("run.pcap");
    for (const char* version : {"off", "on"}) {
        const Json run =
            json_of(fmt::format("perf send_bw --iters 20 --size 20001 --net roce --transport tcp "
                                "--payload --fault 'drop nth=7' --set link.ipv6={} --pcap {}",
                                version, path));
        const auto count = [&path](const std::string& filter) {
            return std::ranges::count(
                run_shell(
                    fmt::format("tshark -o tcp.check_checksum:TRUE -r {} -Y '{}'", path, filter))
                    .out,
                '\n');
        };
        EXPECT_EQ(count("tcp.len > 0 && tcp.checksum.status == 1"),
                  run["packets"]["data"].get<int>() + run["packets"]["retransmitted"].get<int>());
        EXPECT_GT(count("tcp.options.sack_le && tcp.checksum.status == 1"), 0);
    }
}

TEST(Fabric, SlowHostsOnFastLinksFinishAnIncastOverBackgroundTraffic) {
    const Json run = json_of(
        "traffic incast --hosts 8 --size 1MB --net roce --payload --rate 10G --set "
        "fabric.uplink_rate=40G --topology leaf-spine:2,2,4 --background shift");
    EXPECT_EQ(run["payload"]["verified_bytes"], 7'000'000);
    EXPECT_GT(time_ns(run), 7e6 * 8 / 10);
    EXPECT_EQ(run["packets"]["retransmitted"], 0);
}

}  // namespace
}  // namespace hcasim::test
