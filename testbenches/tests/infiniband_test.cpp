#include <fmt/format.h>

#include <regex>

#include "testbenches/tests/flow_files.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

TEST(AdaptiveRouting, APermutationTakesLittleLongerThanOneMessageAlone) {
    const std::string tree = " --topology fat-tree:8";
    const double alone = time_ns(replay_text(flow_file(128, {{0, 127, 2'000'000}}), tree));
    const std::string permutation = "traffic permutation --hosts 128 --size 2MB" + tree;
    const Json adaptive = json_of(permutation + " --routing adaptive --payload");
    EXPECT_LT(time_ns(adaptive), 1.25 * alone);
    EXPECT_EQ(adaptive["payload"]["verified_bytes"], 128 * 2'000'000);
    EXPECT_GT(adaptive["counters"]["rx_placed_early"], 0);
    EXPECT_GT(time_ns(json_of(permutation)), 2 * alone);
}

TEST(LongAdaptiveRouting, AlsoOnAThousandHosts) {
    const std::string tree = " --topology fat-tree:16";
    const double alone = time_ns(replay_text(flow_file(1024, {{0, 1023, 2'000'000}}), tree));
    const Json run =
        json_of("traffic permutation --hosts 1024 --size 2MB --routing adaptive --payload" + tree);
    EXPECT_LT(time_ns(run), 1.25 * alone);
    EXPECT_EQ(run["payload"]["verified_bytes"], 1024LL * 2'000'000);
}

TEST(VirtualLanes, ShareALinkAsTheirWeightsSay) {
    for (const auto& [first, second] : {std::pair{192, 64}, std::pair{9, 1}, std::pair{20, 100}}) {
        const Json rates = json_of(fmt::format(
            "perf write_bw --rate 100G --qps 2 --sl 0,1 --iters 400 --set qos.vlarb_low=0:{},1:{}",
            first, second))["results"][0]["qp_gbps"];
        const double wanted = static_cast<double>(first) / second;
        EXPECT_NEAR(rates[0].get<double>() / rates[1].get<double>(), wanted, 0.02 * wanted);
    }
}

TEST(VirtualLanes, ALongCableCarriesItsCreditsOnceARoundTrip) {
    // A packet takes 65 blocks, so 2,048 hold 31 whole ones.
    for (const int microseconds : {5, 10, 50}) {
        const double wanted = 31 * 4096 * 8 / (2000.0 * microseconds);
        const std::string run =
            fmt::format("perf write_bw --iters 1000 --link-latency {}us", microseconds);
        EXPECT_NEAR(figure(run, "gbps"), wanted, 0.02 * wanted);
    }
    EXPECT_EQ(json_of("check --link-latency 5us")["findings"][0]["kind"], "credit_limited");
}

TEST(VirtualLanes, OneWithNoWeightIsNamedBeforeAndAfterTheRun) {
    const std::string faulty = " --set transport.service_level=1 --set qos.vlarb_low=0:1";
    EXPECT_EQ(json_of("check" + faulty, 1)["findings"][0]["kind"], "starved_vl");
    EXPECT_THAT(json_of("perf write_bw --iters 5" + faulty, 1).dump(), HasSubstr("no weight"));
}

TEST(VirtualLanes, TheRtlLinkRefusesTablesByName) {
    HCASIM_NEEDS_RTL();
    expect_refusal("perf write_bw --rtl link --set qos.vlarb_low=0:1", "arbitration tables");
}

TEST(CongestionControl, AVictimRecoversWithItOrOnAVlOfItsOwn) {
    const Json unprotected = victim_run("");
    EXPECT_LT(victim_gbps(unprotected), 160);
    EXPECT_EQ(unprotected["packets"]["cnp"], 0);
    EXPECT_GT(victim_gbps(victim_run("--on 0:host.service_level=1")), 380);

    const Json controlled = victim_run("--cc ibcc");
    EXPECT_GT(victim_gbps(controlled), 300);
    EXPECT_GT(controlled["packets"]["cnp"], 0);
    EXPECT_GE(controlled["packets"]["ecn_marked"], controlled["packets"]["cnp"]);
    expect_refusal("perf write_bw --net roce --cc ibcc", "InfiniBand's");
}

TEST(Failures, AnAllReduceSurvivesALinkAndTheOutageIsReported) {
    const std::string run =
        "collective allreduce --ranks 16 --size 8MiB --payload --topology fat-tree:4 --event "
        "'down leaf0 spine0 at=50us' --event 'down leaf1 spine1 at=50us'";
    for (const char* net : {" --net ib", " --net roce"}) {
        const Json result = json_of(run + net);
        EXPECT_EQ(result["payload"]["verified_bytes"], 2 * 15 * 8 * 1024 * 1024);
        const Json& event = result["fabric"]["events"][0];
        EXPECT_EQ(event["time_ns"], 50'000);
        EXPECT_GE(event["outage_ns"], 100'000);
        EXPECT_NEAR(event["rerouted_ns"], 50'000 + event["outage_ns"].get<double>(), 0.01);
    }
    EXPECT_GT(json_of(run)["packets"]["dropped_by_cause"]["link_down"], 0);
    EXPECT_THAT(hcasim(run).out, HasSubstr("an outage of"));
}

TEST(Failures, ACreditLoopIsFoundByCheckAndEndsARunAsADeadlock) {
    const std::string ring = " --topology torus:8,4";
    const std::string run = "traffic permutation --hosts 32 --size 4MB" + ring;
    const Json finding = json_of("check --engine minhop" + ring, 1)["findings"][0];
    EXPECT_EQ(finding["kind"], "credit_loop");
    EXPECT_THAT(finding["message"].get<std::string>(), HasSubstr(" -> switch3:"));

    const Json stuck = json_of(run + " --engine minhop", 1);
    EXPECT_EQ(stuck["fabric"]["deadlock"].size(), 8);
    EXPECT_THAT(stuck["problems"][0].get<std::string>(), testing::StartsWith("deadlock: "));

    EXPECT_TRUE(json_of("check" + ring)["findings"].empty());
    EXPECT_EQ(json_of(run)["status"], "ok");
}

TEST(Failures, BadRulesAreRefused) {
    const std::string run = "traffic incast --hosts 4 --size 1KB --topology leaf-spine:2,2,2 ";
    expect_refusal(run + "--event 'down leaf9'", "leaf9");
    expect_refusal(run + "--event 'down leaf0 leaf1'", "no cable");
    expect_refusal(run + "--event 'set leaf0:1 metres=9 at=1us'", "cannot change");
    expect_refusal(run + "--event 'down host1'", "no cables lead");
}

TEST(Partitions, LimitedMembersReachOnlyFullOnes) {
    const ScratchFolder folder;
    const std::string options =
        "--topology star:3 --set transport.timeout=5 --partitions " +
        folder.write("partitions.conf", "Default=0x7fff : ALL=limited, SELF=full ;\n");
    EXPECT_EQ(replay_text(flow_file(3, {{1, 0, 9}, {0, 2, 9}}), options)["status"], "ok");
    EXPECT_GT(replay_text(flow_file(3, {{1, 2, 9}}), options, 1)["counters"]["bad_pkey"], 0);
    EXPECT_EQ(json_of("check " + options)["findings"][0]["kind"], "limited_members");
    EXPECT_EQ(json_of("check --set transport.pkey=0x8005 " + options, 1)["findings"][0]["kind"],
              "not_a_member");
}

TEST(SubnetManager, BringUpChangesNoResultAndWiresharkReadsItsPackets) {
    const ScratchFolder folder;
    const std::string run = "traffic permutation --hosts 16 --size 100KB --topology fat-tree:4";
    const Json managed = json_of(run + " --bring-up --pcap " + folder.path("up.pcap"));
    EXPECT_EQ(time_ns(managed), time_ns(json_of(run)));
    if (run_shell("command -v tshark").status != 0) {
        GTEST_SKIP() << "no tshark";
    }
    const auto count = [&folder](const std::string& filter) {
        return std::ranges::count(
            run_shell(fmt::format("tshark -r {} -Y '{}'", folder.path("up.pcap"), filter)).out,
            '\n');
    };
    EXPECT_GT(count("infiniband.lrh.vl == 15 && infiniband.mad.mgmtclass == 0x81"),
              managed["fabric"]["bring_up"]["smps"]);
    EXPECT_EQ(count("infiniband.lrh.vl == 15 && _ws.malformed"), 0);
}

TEST(OpenSmFiles, RealOnesGiveTheirTables) {
    HCASIM_NEEDS_DATA();
    const auto config_of = [](const std::string& name) {
        return json_of("perf write_lat --iters 5 --opensm " + data_file("switches/" + name) +
                       " --partitions " + data_file("switches/partitions.conf"))["config"];
    };
    const Json qos = config_of("opensm_vlarb.conf")["qos"];
    EXPECT_EQ(qos["high_limit"], 255);
    EXPECT_EQ(qos["vlarb_low"], "1:128,1:128,1:128,1:128,1:128,1:128,2:64,2:64");
    EXPECT_EQ(config_of("opensm_scinet10.conf")["sm"]["max_wire_smps"], 4);
}

TEST(TopologyFiles, EachConnectedOneRunsAPermutationOnBothFabrics) {
    HCASIM_NEEDS_DATA();
    for (const char* name :
         {"avakas", "plafrim", "hpcc_fat.txt", "htsim_fat_tree_1024.topo",
          "htsim_leaf_spine_tiny.topo", "ibnetdiscover_k4n3_generated.txt",
          "ibnetdiscover_topograph.txt", "ibsim_net.2sw2path4hca", "ibsim_net.2sw2path4hca2port",
          "opensm/fattree.net", "opensm/ibnetdiscover.txt", "simai_rail_16gpu.txt",
          "simai_rail_16gpu_72switch.txt"}) {
        const std::string path = data_file(std::string("topologies/") + name);
        const int hosts = json_of("inspect " + path)["hosts"];
        const Json both = json_of(fmt::format(
            "traffic permutation --net ib,roce --size 9000 --payload --hosts {} --topology {}",
            hosts, path));
        for (const Json& run : both["runs"]) {
            EXPECT_EQ(run["payload"]["verified_bytes"], 9000 * hosts) << name;
        }
    }
    expect_refusal("traffic permutation --hosts 80 --size 1 --topology " +
                       data_file("topologies/slurm_circe_topology.conf"),
                   "no cables lead");
}

TEST(Export, TablesAndTopologyReadBackToTheSameRun) {
    const ScratchFolder folder;
    const std::string fabric = " --topology three-tier:2,2,2,2,3";
    folder.write("net.txt", hcasim("export ibnetdiscover" + fabric).out);
    // As when it is copied from a web page.
    folder.write("lfts.dump",
                 std::regex_replace(hcasim("export tables" + fabric).out,
                                    std::regex("Unicast lids"), "Unicast\xC2\xA0lids"));
    const std::string run = "traffic permutation --hosts 12 --size 1MB";
    const Json read_back = json_of(run + " --topology " + folder.path());
    EXPECT_EQ(read_back["fabric"]["engine"], "file");
    EXPECT_EQ(time_ns(read_back), time_ns(json_of(run + fabric)));
}

TEST(Export, NamesStayTextInGraphviz) {
    const ScratchFolder folder;
    const std::string topology =
        folder.write("topology.conf", "SwitchName=a\";x->y;\\ Nodes=<b>,c\\\n");
    const std::string drawing =
        folder.write("net.dot", hcasim("export graphviz --topology " + topology).out);
    if (run_shell("command -v gc").status != 0) {
        GTEST_SKIP() << "no Graphviz";
    }
    std::istringstream counts(run_shell("gc -n -e " + drawing).out);
    int nodes = 0;
    int edges = 0;
    counts >> nodes >> edges;
    EXPECT_EQ(nodes, 3);
    EXPECT_EQ(edges, 2);
}

}  // namespace
}  // namespace hcasim::test
