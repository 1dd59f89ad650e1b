// Adapters with several ports.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

constexpr const char* kRing = "collective allreduce --ranks 8 --size 16MiB --algorithm ring";
constexpr const char* kTwoPorts = " --rate 200G --set nic.ports=2";

std::string in_mode(const char* mode) {
    return fmt::format("{} --set nic.port_mode={}", kTwoPorts, mode);
}

TEST(Ports, TwoOf200GMoveARingsDataAsOneOf400GDoes) {
    for (const char* net : {"ib", "roce", "uet"}) {
        const std::string ring = fmt::format(
            "collective allreduce --ranks 8 --size 64MiB --algorithm ring --net {}", net);
        const double one = time_ns(json_of(ring));
        EXPECT_NEAR(time_ns(json_of(ring + kTwoPorts)) / one, 1, 0.03) << net;
        EXPECT_NEAR(time_ns(json_of(ring + in_mode("per-qp"))) / one, 1, 0.03) << net;
        EXPECT_NEAR(time_ns(json_of(ring + " --rate 100G --set nic.ports=4")) / one, 1, 0.03)
            << net;
    }
}

TEST(Ports, AQpThatIsNotSprayedHasOnePortsRate) {
    const std::string line = "perf write_bw --iters 300";
    const double one = figure(line + " --rate 200G", "gbps");
    EXPECT_NEAR(figure(line + kTwoPorts, "gbps") / one, 2, 0.04);
    EXPECT_NEAR(figure(line + in_mode("bond"), "gbps") / one, 1, 0.01);
    EXPECT_NEAR(figure(line + kTwoPorts + " --recovery go-back-n", "gbps") / one, 1, 0.01);
    EXPECT_NEAR(figure(line + kTwoPorts + " -c UC", "gbps") / one, 1, 0.01);
    EXPECT_NEAR(figure(line + in_mode("per-qp") + " --qps 2", "gbps") / one, 2, 0.04);
}

TEST(Ports, ABondsHashSometimesPutsTwoQpsOnOnePort) {
    int collisions = 0;
    for (int seed = 1; seed <= 16; ++seed) {
        const std::string line = fmt::format("perf write_bw --iters 50 --qps 2 --seed {}", seed);
        collisions += figure(line + in_mode("bond"), "gbps") < 200 ? 1 : 0;
    }
    // Sixteen fair coins fall outside this once in 240 times.
    EXPECT_THAT(collisions, testing::AllOf(testing::Ge(3), testing::Le(13)));
}

TEST(Ports, ASlowOneHoldsBackOnlyItsOwnQps) {
    const Json row =
        json_of("perf write_bw --iters 100 --qps 2 --weights 1,1 --event 'set host0:2 rate=25G'" +
                in_mode("per-qp"))["results"][0];
    EXPECT_NEAR(row["qp_gbps"][0], 196, 4);
    EXPECT_NEAR(row["qp_gbps"][1], 24.5, 2);
    // Sprayed packets go where they can leave first.
    EXPECT_NEAR(
        figure(fmt::format("perf write_bw --event 'set host0:2 rate=25G'{}", kTwoPorts), "gbps"),
        196 + 24.5, 4);
}

TEST(Ports, LosingOneLosesNoByte) {
    for (const char* net : {"ib", "roce", "uet"}) {
        for (const char* mode : {"spray", "bond", "per-qp"}) {
            for (const char* part : {"host3:2", "host0:1", "plane2.leaf1"}) {
                const Json run = json_of(fmt::format(
                    "collective allreduce --ranks 8 --size 4MiB --algorithm ring --payload --check "
                    "--net {} --topology leaf-spine:2,4,4 --event 'down {} at=40us'{}",
                    net, part, in_mode(mode)));
                // Each of 8 ranks sends 14 eighths.
                EXPECT_EQ(run["payload"]["verified_bytes"], 14 * (4 << 20)) << net << mode << part;
            }
        }
    }
}

TEST(Ports, OneThatComesBackIsUsedAgain) {
    for (const char* net : {"ib", "roce"}) {
        const std::string line = fmt::format(
            "collective sendrecv --ranks 4 --size 200MB --set transport.timeout=5 --topology "
            "leaf-spine:2,2,2 --net {}{}",
            net, in_mode("per-qp"));
        const double whole = time_ns(json_of(line));
        const std::string down = " --event 'down host1:2 at=0us";
        EXPECT_NEAR(time_ns(json_of(line + down + "'")) / whole, 2, 0.1) << net;
        // The subnet manager of the second plane takes about a millisecond.
        EXPECT_LT(time_ns(json_of(line + down + " until=1ms'")), whole + 2e6) << net;
    }
}

TEST(Ports, AHostsNameStandsForAllOfThem) {
    const Json run =
        json_of(fmt::format("{}{} --event 'down host3 at=100us'", kRing, kTwoPorts), 1);
    EXPECT_EQ(run["status"], "failed");
    expect_refusal(fmt::format("{}{} --event 'down host3:3'", kRing, kTwoPorts),
                   "has ports 1 to 2");
}

TEST(Ports, EachPlaneIsBroughtUpCheckedAndBought) {
    const std::string line = fmt::format("{} --topology leaf-spine:2,4,4", kRing);
    const Json one = json_of(line + " --bring-up");
    const Json two = json_of(line + kTwoPorts + " --bring-up");
    EXPECT_EQ(two["fabric"]["bring_up"]["smps"], 2 * one["fabric"]["bring_up"]["smps"].get<int>());
    EXPECT_EQ(time_ns(two), time_ns(json_of(line + kTwoPorts)));
    EXPECT_EQ(two["inventory"]["switches"], 12);
    EXPECT_EQ(two["inventory"]["cables"], 32);
    EXPECT_EQ(two["inventory"]["adapters"], 8);

    const Json check = json_of("check --topology fat-tree:4 --set nic.ports=2");
    EXPECT_EQ(check["topology"]["hosts"], 16);
    EXPECT_EQ(check["routes"]["undelivered_pairs"], 0);
}

TEST(Ports, ARunsSavedSettingsRepeatIt) {
    const ScratchFolder folder;
    const Json run = json_of(kRing + in_mode("per-qp"));
    EXPECT_EQ(
        time_ns(json_of(fmt::format("{} --config {}", kRing, folder.write("r.json", run.dump())))),
        time_ns(run));
}

TEST(Ports, WhatKnowsOnlyOneIsRefused) {
    expect_refusal(fmt::format("{}{} --net ib+roce", kRing, kTwoPorts), "one port");
    expect_refusal("perf write_bw --set nic.port_mode=bond", "adapters with several ports");
    expect_refusal("perf write_bw --set nic.ports=9", "1 to 8");
}

}  // namespace
}  // namespace hcasim::test
