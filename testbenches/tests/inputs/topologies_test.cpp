#include "testbenches/tests/inputs/inputs.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

std::string on(const std::string& name) {
    return " --net roce --topology " + input("files/" + name);
}

void expect_counts(const std::string& path, int hosts, int switches, int links) {
    const Json description = inspected(path);
    EXPECT_EQ(std::tuple(description["hosts"], description["switches"], description["links"]),
              std::tuple(hosts, switches, links))
        << path;
}

TEST(NvSwitches, CarryTheTrafficWithinAServerAtTheFilesRate) {
    // A ring moves 2 x 7/8 of 64 MiB through each GPU, at 0.8 of 300 GB/s.
    const Json run = expect_replay("files/tp8_allreduce.txt", 489.3, on("simai_nvswitch.txt"));
    EXPECT_EQ(run["scale_up_bytes"], run["bytes"]);
    expect_replay("files/tp8_allreduce.txt", 2 * 489.3,
                  on("simai_nvswitch.txt") + " --set scale_up.rate=1200G");
}

TEST(NvSwitches, ComeBeforeASavedConfigurationsDefaults) {
    const ScratchFolder folder;
    const std::string saved = folder.write("c.toml", hcasim("config").out);
    expect_replay("files/tp8_allreduce.txt", 489.3,
                  on("simai_nvswitch.txt") + " --config " + saved);
}

TEST(NvSwitches, JoinTheRailsOfARailOnlyFabric) {
    const std::string fabric = on("simai_rail_only_16.txt");
    for (const char* options : {"", " --server h100", " --net ib"}) {
        const Json run = json_of("replay " + input("files/tp8_dp2.txt") + fabric + options);
        // Two rings of 8 stay in their servers, and eight of 2 on their rails.
        EXPECT_EQ(run["bytes"], (2 * 14 + 8 * 2) << 20);
        EXPECT_NEAR(run["scale_up_bytes"], (2 * 14) << 20, 10'000);
    }
    EXPECT_EQ(json_of("collective allreduce --ranks 16 --size 8MiB" + fabric)["status"], "ok");
    expect_refusal("collective alltoall --ranks 16 --size 1MiB" + fabric,
                   "to change rail is not modelled");
    // NCCL changes rail within the server.
    EXPECT_EQ(
        json_of("collective alltoall --ranks 16 --size 1MiB --server h100" + fabric)["status"],
        "ok");
    EXPECT_EQ(json_of("check" + fabric)["status"], "ok");
}

TEST(NvSwitches, ALoneServerNeedsNoNetwork) {
    const ScratchFolder folder;
    const std::string server =
        folder.write("t",
                     "4 2 2 0 4 A100\n2 3\n0 2 50Gbps 1ns 0\n0 3 50Gbps 1ns 0\n"
                     "1 2 50Gbps 1ns 0\n1 3 50Gbps 1ns 0\n");
    // 10 MB at 0.8 of both links together.
    EXPECT_NEAR(time_ns(json_of("collective allreduce --ranks 2 --size 10MB --topology " + server)),
                1e6, 1e4);
}

TEST(SecondPorts, AHostOnTwoLeavesHasTheRateOfBoth) {
    const std::string line =
        "collective allreduce --ranks 2 --size 64MiB" + on("simai_dual_tor.txt");
    // 64 MiB at 400G, and at 200G.
    EXPECT_NEAR(time_ns(json_of(line)), 1.38e6, 2e4);
    EXPECT_NEAR(time_ns(json_of(line + " --set nic.ports=1")), 2.75e6, 3e4);
}

/// The rate of a long write from host 0 to this one.
double gbps_to(int host, const char* topology) {
    return figure(
        fmt::format("perf write_bw --iters 3000 --set perf.server={}{}", host, on(topology)),
        "gbps");
}

TEST(SecondPorts, APeerIsReachedByThoseThatLeadToIt) {
    // Headers take 2%. Both ports would carry 600G, which is more than PCIe does.
    EXPECT_GT(gbps_to(1, "two_level_ns3.txt"), 400);
    EXPECT_NEAR(gbps_to(2, "two_level_ns3.txt"), 196, 3);
}

TEST(SecondPorts, WithoutSwitchesAdaptersPassPacketsOn) {
    EXPECT_NEAR(gbps_to(1, "direct_ring.txt"), 24.5, 0.3);
    const auto latency_to = [](int host) {
        return figure(fmt::format("perf write_lat --iters 10 --set perf.server={}{}", host,
                                  on("direct_ring.txt")),
                      "latency_us");
    };
    // One more cable of 5 us.
    EXPECT_NEAR(latency_to(2) - latency_to(1), 5, 0.15);
    const Json run =
        json_of("collective alltoall --ranks 4 --size 4MiB --payload" + on("direct_ring.txt"));
    EXPECT_EQ(run["payload"]["verified_bytes"], 12 << 20);
    EXPECT_EQ(run["inventory"]["switches"], 0);
    EXPECT_EQ(run["inventory"]["cables"], 4);
    EXPECT_EQ(
        json_of("collective alltoall --ranks 4 --size 4MiB --event 'down host0 host1 at=50us'" +
                on("direct_ring.txt"))["status"],
        "ok");
}

TEST(LinkLists, ALinkListedBothWaysIsOne) {
    // Two flows of 10 MB share 100G.
    const Json run = expect_replay("files/two_flows.txt", 1630, on("both_directions.txt"));
    EXPECT_THAT(notes_of(run), HasSubstr("5 links are listed in the other direction too"));
}

TEST(LinkLists, HeadersMayCountTorsAndStateRates) {
    expect_counts(input("files/four_number_header.txt"), 2, 1, 2);
    expect_counts(input("files/six_number_header.txt"), 2, 2, 3);
    const ScratchFolder folder;
    const std::string path = folder.write("t", "3 1 2\n2\n0 2 25e9 0.000001 0\n1 2 1GBps 1us 0\n");
    EXPECT_EQ(inspected(path)["rates"], Json({{"8G", 1}, {"25G", 1}}));
}

TEST(ToolsOutput, WarningsPromptsAndColoursChangeNothing) {
    const ScratchFolder folder;
    for (const char* name : {"ibnetdiscover_with_timeouts.txt", "iblinkinfo.txt"}) {
        const std::string text = contents_of(input(std::string("files/") + name));
        expect_counts(folder.write("plain", text), 2, 1, 2);
        expect_counts(
            folder.write("prompt", "Last login: today\n\033[01;32m[root@head ~]\033[0m# run\n" +
                                       text + "[root@head ~]# \n"),
            2, 1, 2);
    }
    EXPECT_EQ(inspected(input("files/iblinkinfo.txt"))["rates"], Json({{"100G", 2}}));
}

TEST(SlurmFiles, ScontrolsNodesAboveTheLeavesAreNoCables) {
    expect_counts(input("files/slurm_scontrol.txt"), 4, 3, 6);
    expect_refusal("inspect " + input("files/slurm_blocks.conf"), "block topologies");
}

}  // namespace
}  // namespace hcasim::test
