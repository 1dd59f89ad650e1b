// What a cluster's designer asks.

#include <fmt/format.h>

#include <numeric>

#include "models/base/random.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

constexpr unsigned kGpus = 8;
constexpr double kBytesPerNs = 50;

std::string placement_of(const std::vector<unsigned>& servers) {
    std::string text;
    for (const unsigned server : servers) {
        for (unsigned gpu = 0; gpu < kGpus; ++gpu) {
            text += fmt::format("{}\n", server * kGpus + gpu);
        }
    }
    return text;
}

TEST(Placement, ServersFollowTheirRanksWhereverTheyStand) {
    const ScratchFolder folder;
    const std::string line =
        "collective allreduce --ranks 32 --size 192MB --server h100 --topology rail:4,8,2,1 "
        "--net roce --algorithm ring --set nccl.launch=0ps ";
    const double packed = time_ns(json_of(line));
    const double crossed =
        time_ns(json_of(line + "--placement " + folder.write("hosts", placement_of({0, 2, 1, 3}))));
    // Two hops in place of one leave each leaf by its only uplink.
    EXPECT_GT(crossed, 2 * (2 * 31.0 / 32 * 192e6 / kGpus) / kBytesPerNs);
    EXPECT_GT(crossed, 1.25 * packed);
}

struct Hop {
    unsigned from;
    unsigned to;
    /// Of the collective's size.
    double share;
};

/// NCCL's: the parent differs in the lowest bit that is set, and the second tree is the first's
/// mirror image, for an even number. Each carries half of the data, up and down.
std::vector<Hop> hops_of_double_tree(unsigned servers) {
    std::vector<Hop> hops;
    for (unsigned child = 1; child < servers; ++child) {
        const unsigned bit = child & -child;
        const unsigned above = (child ^ bit) | bit << 1;
        const unsigned parent = above < servers ? above : child ^ bit;
        const unsigned last = servers - 1;
        for (const Hop hop : {Hop{child, parent, 0.5}, Hop{last - child, last - parent, 0.5}}) {
            hops.push_back(hop);
            hops.push_back({hop.to, hop.from, hop.share});
        }
    }
    return hops;
}

std::vector<Hop> hops_of_ring(unsigned servers, double passes) {
    const double ranks = servers * kGpus;
    std::vector<Hop> hops;
    hops.reserve(servers);
    for (unsigned server = 0; server < servers; ++server) {
        hops.push_back({server, (server + 1) % servers, passes * (ranks - 1) / ranks});
    }
    return hops;
}

TEST(Placement, NoCollectiveBeatsItsBusiestCable) {
    constexpr double kSize = 8e6;
    Random random(20);
    for (int draw = 0; draw < 20; ++draw) {
        const unsigned per_group = 3 + random.below(2);
        const unsigned groups = 2;
        const unsigned spines = 1 + random.below(2);
        const bool has_rails = random.below(3) == 0;
        std::vector<unsigned> servers(std::size_t{per_group} * groups);
        const auto count = static_cast<unsigned>(servers.size());
        std::iota(servers.begin(), servers.end(), 0U);
        for (unsigned index = count; index > 1; --index) {
            std::swap(servers[index - 1], servers[random.below(index)]);
        }
        const unsigned kind = random.below(4);
        const std::array collectives{"allgather", "reducescatter", "allreduce", "allreduce"};
        const bool is_tree = kind == 3;

        std::vector<double> leaving(groups);
        for (const Hop hop :
             is_tree ? hops_of_double_tree(count) : hops_of_ring(count, kind == 2 ? 2 : 1)) {
            const unsigned group = servers[hop.from] / per_group;
            leaving[group] += group == servers[hop.to] / per_group ? 0 : hop.share * kSize;
        }
        const double uplinks = spines * (has_rails ? kGpus : 1);
        const double bound = std::ranges::max(leaving) / uplinks / kBytesPerNs;

        const ScratchFolder folder;
        const std::string line = fmt::format(
            "collective {} --algorithm {} --ranks {} --size 8MB --server h100 --net {} "
            "--set {}.launch=0ps --topology {} --placement {}",
            collectives.at(kind), is_tree ? "tree" : "ring", count * kGpus,
            random.below(2) == 0 ? "ib" : "roce", draw % 2 == 0 ? "nccl" : "collective",
            has_rails ? fmt::format("rail:{},8,{},{}", count, per_group, spines)
                      : fmt::format("leaf-spine:{},{},{}", groups, spines, per_group * kGpus),
            folder.write("hosts", placement_of(servers)));
        EXPECT_GE(time_ns(json_of(line)), bound) << line << "\n" << placement_of(servers);
    }
}

TEST(Algorithms, AShortAllReduceAmongManyServersTakesTheTree) {
    const Json run = json_of("collective allreduce --ranks 1024 --size 8 --server h100");
    EXPECT_EQ(run["collectives"][0]["algorithm"], "tree");
    // A ring of 128 servers would have 254 hops of over 2 us.
    EXPECT_LT(time_ns(run), 254 * 2e3 / 4);
}

TEST(Algorithms, OneThatACollectiveLacksIsRefused) {
    for (const char* algorithm : {"hierarchical", "tree", "halving-doubling"}) {
        expect_refusal(
            fmt::format("collective alltoall --ranks 16 --size 1MB --algorithm {}", algorithm),
            fmt::format("have no {} algorithm", algorithm));
    }
}

TEST(Presets, AFlapCostsNcclsTimeoutAndTheJobSurvives) {
    for (const char* until : {"1ms", "2s"}) {
        const Json run = json_of(
            fmt::format("collective allreduce --ranks 16 --size 64MB --server h100 --net roce "
                        "--event 'down host3 at=100us until={}'",
                        until));
        // 4.096 us * 2^20, and up to a tenth more.
        EXPECT_GT(time_ns(run), 4.294e9) << until;
        EXPECT_LT(time_ns(run), 4.8e9) << until;
    }
}

TEST(Presets, EachFabricRoutesAsItShipsAndTheTableSaysSo) {
    const std::string line = "collective allreduce --ranks 16 --size 1MB --server h100 ";
    const std::string table = hcasim(line + "--net ib,roce,uet").out;
    EXPECT_THAT(table, testing::ContainsRegex("Routing +adaptive +static +spray"));
    EXPECT_THAT(table, testing::ContainsRegex("Congestion control +none +dcqcn +nscc"));
    EXPECT_THAT(table, testing::ContainsRegex("Recovery +selective +go-back-n +selective"));
    for (const char* own :
         {"--routing static", "--recovery go-back-n", "--set fabric.engine=updn"}) {
        EXPECT_EQ(json_of(line + own)["config"]["fabric"]["routing"], "static") << own;
    }
}

TEST(Presets, ASavedRunKeepsItsRouting) {
    const ScratchFolder folder;
    const std::string line = "collective allreduce --ranks 16 --size 1MB ";
    for (const char* routing : {"static", "adaptive"}) {
        const Json first = json_of(line + "--server h100 --routing " + routing);
        const Json again = json_of(line + "--config " + folder.write("run.json", first.dump()));
        EXPECT_EQ(again["config"], first["config"]);
    }
}

TEST(Settings, OneOfAFabricThatIsNotInTheRunIsRefused) {
    const std::string line = "perf write_lat --iters 1 ";
    expect_refusal(line + "--net roce --bring-up", "sm.bring_up is a setting of InfiniBand");
    expect_refusal(line + "--net ib --set ecn.kmin=1KB", "this run is on ib");
    expect_refusal(line + "--net uet --set dcqcn.gain=0.5", "a setting of RoCE v2");
    EXPECT_EQ(hcasim(line + "--net ib,roce --set ecn.kmin=1KB").status, 0);
    const ScratchFolder folder;
    EXPECT_EQ(hcasim(fmt::format("sweep --vary net=ib,roce --csv {} -- {} --set ecn.kmin=1KB",
                                 folder.write("points.csv", ""), line))
                  .status,
              0);
    EXPECT_EQ(hcasim(line + "--config " + folder.write("all.toml", "ecn.kmin = '1KB'")).status, 0);
}

TEST(Settings, OneThatNothingInTheRunReadsIsRefused) {
    const std::string line = "perf write_lat --iters 1 ";
    for (const auto& [idle, what_uses_it] :
         {std::pair{"--pfc off", "--net roce"},
          {"--headroom 100KB", "--net roce"},
          {"--set ibcc.marking_rate=3", "--cc ibcc"},
          {"--net roce --set timely.beta=0.5", "--cc timely"},
          {"--net roce --set hpcc.flows=4", "--cc hpcc"},
          {"--net uet --set uet.pull=2", "--cc rccc"},
          {"--set fabric.flowlet_gap=1us", "--routing flowlet"},
          {"--set nic.reorder_packets=8", "--recovery selective"},
          {"--set gateway.latency=2us", "--net ib+roce"},
          {"--net roce --set tcp.cores=2", "--background 2:3"}}) {
        expect_refusal(line + idle, "would do nothing");
        EXPECT_EQ(hcasim(fmt::format("{} {} {}", line, idle, what_uses_it)).status, 0) << idle;
    }
    expect_refusal(line + "--set player.eager_limit=1KB", "a setting of replay");

    const ScratchFolder folder;
    const std::string run = " -- " + line + "--net roce --set timely.beta=0.5";
    const auto sweep = [&](const std::string& axis) {
        return hcasim("sweep --vary " + axis + " --csv " + folder.write(axis, "") + run).status;
    };
    EXPECT_EQ(sweep("cc=none,timely"), 0);
    EXPECT_NE(sweep("size=1,2"), 0);
}

TEST(Dragonfly, AdaptiveRoutingDetoursAroundAFullGlobalCable) {
    // Each of a group's 8 hosts sends to the next group, to which there is one cable.
    constexpr unsigned kHosts = 72;
    constexpr double kAloneNs = 2e6 / kBytesPerNs;
    std::string flows = fmt::format("Nodes {0}\nConnections {0}\n", kHosts);
    for (unsigned host = 0; host < kHosts; ++host) {
        flows += fmt::format("{}->{} start 0 size 2000000\n", host, (host + 8) % kHosts);
    }
    for (const std::string net : {"ib", "roce --cc none", "uet"}) {
        const std::string line = "--topology dragonfly:9,4,2 --net " + net + " --routing ";
        EXPECT_GT(time_ns(replay_text(flows, line + "static")), 8 * kAloneNs) << net;
        // A detour crosses two of the 72 global cables, so the 72 flows need 15/8 of the time.
        const double adaptive = time_ns(replay_text(flows, line + "adaptive"));
        EXPECT_GT(adaptive, 15.0 / 8 * kAloneNs) << net;
        EXPECT_LT(adaptive, 4.5 * kAloneNs) << net;
    }
}

TEST(Dragonfly, DetoursNeverDeadlock) {
    for (const char* topology : {"9,4,2", "3,4,6", "6,2,6,2"}) {
        for (const char* net : {"ib --set link.lanes=3", "roce --cc none"}) {
            const Json run =
                json_of(fmt::format("collective alltoall --ranks 72 --size 4MB --routing adaptive "
                                    "--switch-buffer 16KiB --topology dragonfly:{} --net {}",
                                    topology, net));
            EXPECT_EQ(run["counters"]["tx_retransmitted_packets"], 0) << topology << net;
        }
    }
}

TEST(Hpcc, KeepsItsWindowUnderSelectiveRecoveryAndOnManyPaths) {
    const std::string incast = "traffic incast --hosts 33 --size 4MB --net roce --cc hpcc ";
    const Json in_order = json_of(incast);
    const Json selective = json_of(incast + "--recovery selective");
    EXPECT_NEAR(time_ns(selective), time_ns(in_order), 0.03 * time_ns(in_order));

    // Spraying overloads no link of a permutation, so it beats two flows that share one.
    const Json sprayed = json_of(
        "traffic permutation --hosts 16 --size 20MB --net roce --cc hpcc --routing spray "
        "--topology leaf-spine:4,4,4");
    EXPECT_LT(time_ns(sprayed), 2 * 20e6 / kBytesPerNs);
}

TEST(UltraEthernet, ReadsThatCongestAQueueFailTheRunAndSayWhy) {
    const std::string line = "perf read_bw --size 1MiB --iters 20 --net uet --topology star:2 ";
    EXPECT_EQ(json_of(line)["status"], "ok");
    const std::string slow = line + "--event 'set host0 rate=100G'";
    EXPECT_THAT(json_of(slow, 1)["problems"][0], HasSubstr("read responses met a full queue"));
    EXPECT_EQ(json_of(slow + " --pfc on")["status"], "ok");
}

TEST(Dlrm, TheEmbeddingsExchangeRunsBesideTheBottomLayers) {
    const auto step_ns = [](const std::string& header, const std::string& bytes) {
        const std::string table = header + "\n3\nembedding -1 0 ALLTOALL " + bytes +
                                  " 0 ALLTOALL " + bytes +
                                  " 0 NONE 0 0\n"
                                  "bottom -1 300000 NONE 0 200000 NONE 0 100000 NONE 0 0\n"
                                  "top -1 10000 NONE 0 20000 NONE 0 30000 NONE 0 0\n";
        return time_ns(replay_text(table, "--ranks 2"));
    };
    // Half of each buffer leaves its rank: 200 us for 20 MB, and 400 us for 40.
    EXPECT_NEAR(step_ns("HYBRID_DLRM 1", "20000000"), 660e3, 5e3);
    EXPECT_NEAR(step_ns("HYBRID_DLRM 1", "40000000"), 860e3, 30e3);
    EXPECT_NEAR(step_ns("MODEL", "20000000"), 1060e3, 30e3);
}

TEST(Failures, TheEndOfOneLeavesAnotherThatOverlapsIt) {
    for (const char* fault : {"down", "stall"}) {
        const Json run = json_of(fmt::format(
            "traffic permutation --hosts 2 --size 2MB --net roce --set transport.timeout=8 "
            "--event '{0} host1 at=10us until=5ms' --event '{0} host1 at=20us until=30us'",
            fault));
        EXPECT_GT(time_ns(run), 5e6) << fault;
    }
}

TEST(Optics, TheDefaultCorrectionFollowsTheRate) {
    const std::string line = "perf write_bw --iters 100 --topology star:2 --event 'set host1 ber=";
    // RS(544,514) leaves fewer than one codeword in 1e30 at this rate, and FDR has no code.
    EXPECT_EQ(json_of(line + "1e-5'")["packets"]["dropped"], 0);
    EXPECT_GT(json_of(line + "1e-6' --rate FDR")["packets"]["dropped"], 0);
}

TEST(Materials, ParallelCablesSaveSwitches) {
    const auto switches = [](const std::string& options) {
        return json_of("collective sendrecv --size 8 " + options)["inventory"]["switches"];
    };
    // A leaf has 32 hosts, and a spine or core 64 cables.
    EXPECT_EQ(switches("--ranks 1024 --server h100"), 32 + 16);
    EXPECT_EQ(switches("--ranks 128"), 4 + 2);
    EXPECT_EQ(switches("--ranks 4096"), 128 + 128 + 64);
}

TEST(Materials, ParallelCablesBlockNoShift) {
    const double alone = time_ns(json_of("collective sendrecv --ranks 2 --size 1MB"));
    for (const char* topology : {"leaf-spine:4,2,8,4", "three-tier:2,4,4,1,4,4"}) {
        std::string flows = "Nodes 32\nConnections 32\n";
        for (int host = 0; host < 32; ++host) {
            flows += fmt::format("{}->{} start 0 size 1000000\n", host, (host + 16) % 32);
        }
        EXPECT_LT(time_ns(replay_text(flows, fmt::format("--topology {}", topology))), 1.2 * alone)
            << topology;
    }
}

TEST(Materials, AChipHasOnlyItsOwnPorts) {
    const std::string line = "collective sendrecv --ranks 2 --size 8 ";
    expect_refusal(line + "--switch quantum --topology rail:128,8,128,128", "needs 256 ports");
    expect_refusal(line + "--switch quantum --rate HDR --topology star:41", "quantum has 40");
    expect_refusal(line + "--set switch.radix=8 --topology star:9", "a chip has 8");
    // Each of its ports splits into two of 100G.
    EXPECT_EQ(json_of(line + "--switch quantum --rate 100G --topology star:80")["status"], "ok");
    // A chassis of 256 ports is 8 leaves and 4 spines.
    EXPECT_EQ(json_of(line + "--topology star:256")["inventory"]["switches"], 12);
}

TEST(Materials, PowerFollowsTheChips) {
    const auto watts = [](const std::string& topology) -> double {
        return json_of(
            "collective sendrecv --ranks 2 --size 8 --set power.adapter=0 --set "
            "link.cable_metres=1 --topology " +
            topology)["inventory"]["power_w"];
    };
    constexpr double kChip = 64 * 4 * 1.5;
    EXPECT_DOUBLE_EQ(watts("leaf-spine:4,32,32"), 36 * kChip);
    EXPECT_DOUBLE_EQ(watts("leaf-spine:4,2,32,16"), 6 * kChip);
}

TEST(Links, InfinibandsOwnPacketsTakeTheirTimeOnEveryNewProfile) {
    for (const auto& [nic, gbps] : {std::pair{"cx7", 400}, {"cx8", 800}, {"cx9", 1600}}) {
        const double share =
            figure(fmt::format("perf write_bw --size 1MiB --iters 200 --nic {}", nic), "gbps") /
            (gbps * 4096.0 / 4122);
        EXPECT_NEAR(share, kFrameShare, 0.003) << nic;
    }
}

TEST(Links, ALongOneIsFilledUnlessTheWindowIsSetTooSmall) {
    const std::string line = "traffic permutation --hosts 2 --size 200MB --link-latency 50us ";
    const double on_the_wire = 200e6 / kBytesPerNs;
    for (const char* net : {"--net uet", "--net roce --recovery selective"}) {
        EXPECT_LT(time_ns(json_of(line + net)), 1.15 * on_the_wire) << net;
        // 1,024 packets in each round trip of 200 us.
        EXPECT_NEAR(time_ns(json_of(line + net + " --set transport.selective_window=1024")),
                    200e6 / 4096 / 1024 * 200e3, 0.5e6)
            << net;
    }
}

TEST(CutShort, TheBytesAreThoseThatMoved) {
    const Json run =
        json_of("traffic incast --hosts 4 --size 40GB --event 'down host0 at=100us'", 1);
    EXPECT_NEAR(run["bytes"], 100e3 * kBytesPerNs, 0.3e6);
}

TEST(CutShort, QpsThatCannotFitInMemoryAreRefusedBeforeTheRun) {
    const Outcome outcome = run_shell("ulimit -v 1000000; " HCASIM_PROGRAM
                                      " collective alltoall --ranks 800 --size 1MB");
    if (outcome.error.find("Sanitizer") != std::string::npos) {
        GTEST_SKIP() << "the sanitizers need more address space";
    }
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.error, HasSubstr("800 hosts and their 639,200 QPs need"));
}

}  // namespace
}  // namespace hcasim::test
