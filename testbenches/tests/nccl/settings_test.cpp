// Choosing the library, NCCL's variables, and sweeps of sizes.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

const std::string kAllReduce = "collective allreduce --ranks 16 --size 1MiB ";

TEST(NcclSettings, AServerRunsNcclUnlessOnlyMpiHasWhatIsAsked) {
    EXPECT_EQ(json_of(kAllReduce)["library"], "mpi");
    for (const char* options : {"--server h100", "--library nccl", "--nccl NCCL_PROTO=LL",
                                "--server h100 --algorithm tree --channels 2 --qps 2"}) {
        EXPECT_EQ(json_of(kAllReduce + options)["library"], "nccl") << options;
    }
    for (const std::string options :
         {"--algorithm hierarchical", "--chunk 64KiB", "--transport tcp --net roce"}) {
        const Json run = json_of(fmt::format("{}--server h100 {}", kAllReduce, options));
        EXPECT_EQ(run["library"], "mpi") << options;
        EXPECT_THAT(run["notes"].dump(), testing::HasSubstr("ran in place of NCCL"));
        expect_refusal(fmt::format("{}--server h100 --library nccl {}", kAllReduce, options),
                       "only --library mpi has");
    }
}

TEST(NcclSettings, TheResultNamesWhatTheOptionsChose) {
    const Json row = json_of(
        kAllReduce +
        "--server h100 --algorithm ring --channels 3 --nccl NCCL_PROTO=LL128")["collectives"][0];
    EXPECT_EQ(row["algorithm"], "ring");
    EXPECT_EQ(row["protocol"], "LL128");
    EXPECT_EQ(row["channels"], 3);
}

TEST(NcclSettings, WhatIsNotModelledOrCannotActIsRefused) {
    const std::string line = kAllReduce + "--server a100 ";
    expect_refusal(line + "--nccl NCCL_SOCKET_IFNAME=eth0", "'NCCL_SOCKET_IFNAME' is not modelled");
    expect_refusal(line + "--nccl NCCL_ALGO", "is not VARIABLE=VALUE");
    expect_refusal(line + "--nccl NCCL_ALGO=Rnig", "NCCL_ALGO: 'Rnig'");
    expect_refusal(line + "--nccl NCCL_MAX_NCHANNELS=65", "is not from 1 to 64");
    expect_refusal(line + "--nccl NCCL_NET_GDR_LEVEL=LOC", "host memory is not modelled");
    expect_refusal(line + "--nccl NCCL_ALGO=NVLS", "no collective of this run can use 'NVLS'");
    expect_refusal(line + "--nccl NCCL_ALGO=Tree --algorithm ring", "say the same thing");
    expect_refusal(line + "--nccl NCCL_ALGO=Tree --library mpi", "would do nothing");
    expect_refusal(line + "--nccl NCCL_COLLNET_ENABLE=1 --net roce",
                   "needs the SHARP of InfiniBand");
    expect_refusal(line + "--nccl NCCL_COLLNET_ENABLE=1 --nccl NCCL_ALGO=CollnetChain --loss 0.01",
                   "SHARP cannot run with --loss");
    expect_refusal(line + "--set server.gpus_per_adapter=3", "does not divide");
    expect_refusal(line + "--set server.gpus_per_adapter=2 --library mpi", "only NCCL's traffic");
}

TEST(NcclSettings, AVariableSetsTheAdaptersOwnSetting) {
    const Json config = json_of(
        kAllReduce +
        "--server h100 --net roce --nccl NCCL_IB_TIMEOUT=18 --nccl NCCL_IB_TC=106")["config"];
    EXPECT_EQ(config["transport"]["timeout"], 18);
    EXPECT_EQ(config["transport"]["dscp"], 26);
    EXPECT_EQ(
        json_of(kAllReduce +
                "--server h100 --nccl NCCL_IB_ADAPTIVE_ROUTING=0")["config"]["fabric"]["routing"],
        "static");
}

TEST(NcclSettings, TheRealEnvironmentIsNotRead) {
    const Outcome run =
        run_shell("NCCL_ALGO=Ring " HCASIM_PROGRAM " " + kAllReduce + "--server h100 --json -");
    EXPECT_EQ(Json::parse(run.out)["collectives"][0]["algorithm"], "tree");
}

TEST(NcclSettings, ASavedRunRepeatsAndAFlagAddsToItsVariables) {
    const ScratchFolder folder;
    const Json first = json_of(kAllReduce + "--server b200 --nccl 'NCCL_ALGO=Tree;allreduce:Ring'");
    const std::string again = kAllReduce + "--config " + folder.write("run.json", first.dump());
    EXPECT_EQ(time_ns(json_of(again)), time_ns(first));
    EXPECT_EQ(json_of(again + " --nccl NCCL_PROTO=LL")["config"]["nccl"]["variables"],
              "NCCL_ALGO=Tree;allreduce:Ring NCCL_PROTO=LL");
}

TEST(NcclSettings, InAListOnlyInfiniBandHasSharp) {
    const Json runs = json_of(
        "collective allreduce --ranks 32 --size 8MiB --server h100 --net roce,ib,uet "
        "--nccl NCCL_COLLNET_ENABLE=1")["runs"];
    EXPECT_EQ(runs[0]["counters"]["aggregation_node_packets"], 0);
    EXPECT_GT(runs[1]["counters"]["aggregation_node_packets"], 0);
    EXPECT_EQ(runs[2]["counters"]["aggregation_node_packets"], 0);
}

TEST(SweepOfSizes, EachRowIsThatOfItsOwnRun) {
    const std::string line = "collective allreduce --ranks 16 --server h100 ";
    const Json rows = json_of(line + "--all --size 3MiB")["results"];
    ASSERT_EQ(rows.size(), 20);
    EXPECT_EQ(rows[0]["bytes"], 8);
    EXPECT_EQ(rows[19]["bytes"], 3 << 20);
    EXPECT_EQ(rows[17], json_of(line + "--size 1MiB")["results"][0]);
    EXPECT_EQ(
        json_of("collective allgather --ranks 2 --server h100 --all")["results"].back()["bytes"],
        1 << 30);
    EXPECT_EQ(json_of(line + "--all --size 64 --net ib,roce")["runs"][1]["results"].size(), 4);
    expect_refusal(line + "--all --pcap never.pcap", "each size is a run of its own");
}

}  // namespace
}  // namespace hcasim::test
