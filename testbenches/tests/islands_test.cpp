#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

constexpr const char* kAcross = "collective allreduce --ranks 8 --size 8MiB --net ib+roce ";

TEST(Islands, AnAllReduceCrossesWholeAndBothCapturesAreSound) {
    const ScratchFolder folder;
    for (const auto& [port, opcode] :
         {std::pair{"host3", "vcrc_ok"}, {"host4", "icrc_ok"}, {"roce.switch:5", "icrc_ok"}}) {
        const Json run = json_of(fmt::format("{} --payload --check --pcap {} --pcap-port {}",
                                             kAcross, folder.path("pcap"), port));
        EXPECT_EQ(run["payload"]["verified_bytes"], 14 * (8 << 20));
        EXPECT_EQ(run["packets"]["dropped"], 0);
        const Json capture = json_of("inspect " + folder.path("pcap"));
        EXPECT_GT(capture["packets"], 7000);
        EXPECT_EQ(capture[opcode], capture["packets"]);
        EXPECT_EQ(capture["vcrc_ok"] == 0, std::string(port) != "host3");
        EXPECT_EQ(capture["violations"], 0);
    }
}

TEST(Islands, ASlowGatewayPushesBackWithoutLossAndIsNamed) {
    const Json run = json_of(std::string(kAcross) +
                             "--set gateway.rate=50G --set gateway.buffer=64KiB --explain");
    // 14 MiB cross each way.
    EXPECT_NEAR(time_ns(run), 14 * 1.048576e6 * 8 / 50, 100'000);
    EXPECT_EQ(run["packets"]["dropped"], 0);
    EXPECT_GT(run["packets"]["pause"], 0);
    EXPECT_GT(run["counters"]["port_xmit_wait"], 0);
    EXPECT_THAT(run["notes"].dump(), HasSubstr("gateway0 is the bottleneck"));
    EXPECT_THAT(run["explain"]["bottleneck"].get<std::string>(),
                HasSubstr("gateway0: translation"));
    EXPECT_THAT(json_of(kAcross)["notes"].dump(), testing::Not(HasSubstr("gateway")));
}

TEST(Islands, TheGatewaysLatencyIsAddedOnce) {
    const std::string line = "perf write_lat --iters 20 --net ib+roce --set gateway.latency=";
    EXPECT_NEAR(figure(line + "5us", "latency_us") - figure(line + "1us", "latency_us"), 4, 0.01);
}

TEST(Islands, CongestionNotificationsCrossAndGatewaysShareTheLoad) {
    const std::string incast =
        "traffic incast --hosts 9 --size 8MB --net ib+roce --set islands.ib_hosts=1 ";
    const Json run = json_of(incast);
    EXPECT_GT(run["counters"]["rp_cnp_handled"], 0);
    EXPECT_EQ(run["packets"]["dropped"], 0);
    const Json two = json_of(incast + "--set islands.gateways=2 --cc none")["fabric"]["gateways"];
    EXPECT_NEAR(two[0]["packets"].get<double>() / two[1]["packets"].get<double>(), 1, 0.02);
}

TEST(Islands, AHostsTwoPortsShareItsPcieLink) {
    // Hosts 0 and 1 are on InfiniBand. Adapter 2 is host 0's second.
    const std::string flows =
        "Nodes 4\nConnections 2\n0->1 start 0 size 20000000\n2->3 start 0 size 20000000\n";
    const std::string options =
        "--net ib+roce --set islands.gateways=0 --set pcie_switch.adapters=1 ";
    const double apart = time_ns(replay_text(flows, options));
    EXPECT_NEAR(time_ns(replay_text(flows, options + "--set islands.dual_hosts=1")) / apart, 1.8,
                0.2);
    expect_refusal(std::string(kAcross) + "--set islands.gateways=0", "are on different islands");
}

TEST(Islands, AResultRepeatsAndWhatCannotWorkIsRefused) {
    const ScratchFolder folder;
    const Json run =
        json_of(std::string(kAcross) +
                "--set islands.roce_topology=leaf-spine:2,2,3 --on 'leaf0:ecn.kmin=1KB'");
    EXPECT_EQ(time_ns(json_of("collective allreduce --config " + folder.write("json", run.dump()))),
              time_ns(run));
    EXPECT_EQ(json_of("check --net ib+roce --ranks 8")["runs"].size(), 2);
    expect_refusal(std::string(kAcross) + "--topology star:4", "the workload needs 5");
    expect_refusal(std::string(kAcross) + "--set islands.ib_hosts=8", "leave none for RoCE");
    expect_refusal(std::string(kAcross) + "--transport tcp", "carries no TCP");
    expect_refusal("perf write_lat --net ib,ib+roce", "part of a list");
}

}  // namespace
}  // namespace hcasim::test
