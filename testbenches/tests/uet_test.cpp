#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

constexpr const char* kLikeHtsim =
    " --size 2MB --net uet --rate 100G --link-latency 1us --switch-latency 0ns";

// The expected times are uet-htsim's at 40ccb05, with its defaults.
TEST(UltraEthernet, FinishesWithinTenPercentOfTheConsortiumsSimulator) {
    const std::string tree = std::string(kLikeHtsim) + " --topology fat-tree:8";
    EXPECT_NEAR(time_ns(json_of("traffic permutation --hosts 128" + tree)), 203'100, 20'300);
    const Json incast = json_of("traffic incast --hosts 65" + tree);
    EXPECT_NEAR(time_ns(incast), 10'468'000, 1'046'000);
    EXPECT_GT(incast["packets"]["trimmed"], 1000);
    EXPECT_EQ(incast["packets"]["retransmitted"], incast["packets"]["trimmed"]);
    EXPECT_EQ(incast["packets"]["pause"], 0);
    EXPECT_EQ(incast["counters"]["local_ack_timeout_err"], 0);
    EXPECT_EQ(incast["counters"]["uet_contexts_opened"], 64);
}

TEST(LongUltraEthernet, SoDoesAPermutationOfAThousandHosts) {
    EXPECT_NEAR(
        time_ns(json_of(std::string("traffic permutation --hosts 1024 --topology fat-tree:16") +
                        kLikeHtsim)),
        205'500, 20'500);
}

TEST(UltraEthernet, HeadersCostWhatTheyAddUpTo) {
    // Ethernet 14, IP 20, UDP 8, PDS 12, SES 44, CRC 4, FCS 4 and the gap 20. A credit target is 4.
    const std::string line = "perf write_bw --net uet --size 1MiB --iters 200 --rate 100G";
    EXPECT_NEAR(figure(line, "gbps"), 100.0 * 4096 / (4096 + 126), 0.03);
    EXPECT_NEAR(figure(line + " --cc rccc", "gbps"), 100.0 * 4096 / (4096 + 130), 0.1);
}

TEST(UltraEthernet, ACaptureHasThoseHeadersForTshark) {
    if (run_shell("command -v tshark").status != 0) {
        GTEST_SKIP() << "no tshark";
    }
    const ScratchFolder folder;
    json_of("traffic incast --hosts 9 --size 409600 --net uet --pcap " + folder.path("pcap"));
    const std::string kinds =
        run_shell("tshark -r " + folder.path("pcap") +
                  " -o ip.check_checksum:TRUE -T fields "
                  "-e udp.dstport -e frame.len -e ip.checksum.status | sort -u")
            .out;
    // Without the FCS: a full request, a trimmed one, a NACK and an ACK.
    EXPECT_EQ(kinds, "4793\t4198\t1\n4793\t60\t1\n4793\t62\t1\n4793\t90\t1\n");
    const Json summary = json_of("inspect " + folder.path("pcap"));
    EXPECT_EQ(summary["uet_packets"], summary["packets"]);
}

TEST(UltraEthernet, EveryModeDeliversEachByteUnderLossAndTrimming) {
    for (const char* mode : {"", "--cc rccc", "--cc nscc+rccc", "--cc none", "--recovery go-back-n",
                             "--recovery go-back-n --cc rccc", "--set uet.trimming=off",
                             "--routing adaptive", "--pfc on"}) {
        const Json run = json_of(
            fmt::format("collective gather --ranks 12 --size 6MB --net uet --payload --loss 0.02 "
                        "--topology leaf-spine:3,2,4 {}",
                        mode));
        EXPECT_EQ(run["payload"]["verified_bytes"], 5'500'000) << mode;
        EXPECT_LT(time_ns(run), 10e6) << mode;
    }
    for (const char* test :
         {"read_bw", "send_bw", "atomic_bw", "send_bw --transport ud --size 1000 --loss 0"}) {
        EXPECT_EQ(json_of(fmt::format("perf --net uet --payload --check --iters 200 --loss 0.01 {}",
                                      test))["violations"],
                  0);
    }
}

TEST(UltraEthernet, ReceiverCreditsLeaveOnlyTheFirstWindowToTrim) {
    const std::string line = "traffic incast --hosts 33 --size 4MB --net uet --cc ";
    const Json credits = json_of(line + "rccc");
    EXPECT_NEAR(time_ns(credits), 32 * 4e6 * (4096 + 130) / 4096 / 50, 80'000);
    // Each sender starts with under 80 packets.
    EXPECT_LT(credits["packets"]["trimmed"], 32 * 80 * 1.3);
    EXPECT_GT(credits["counters"]["uet_credits_sent"], 7000);
}

TEST(UltraEthernet, SprayingMovesAwayFromASlowUplink) {
    const std::string line =
        "traffic permutation --hosts 32 --size 8MB --topology leaf-spine:4,8,8 --net uet ";
    const std::string slow = "--event 'set leaf0 spine0 rate=100G' ";
    const double whole = time_ns(json_of(line));
    // An even spray would take up to four times as long.
    EXPECT_LT(time_ns(json_of(line + slow)), 1.25 * whole);
    EXPECT_GT(time_ns(json_of(line + slow + "--routing static")), 2 * whole);
    EXPECT_LT(time_ns(json_of(line + "--payload --event 'down leaf0 spine0 at=20us'")), 3 * whole);
}

TEST(UltraEthernet, ADeadPeerEndsInRetryExceeded) {
    EXPECT_THAT(json_of("perf write_bw --net uet --loss 1", 1)["problems"].dump(),
                HasSubstr("retry"));
}

TEST(UltraEthernet, HasItsOwnDefaultsInAListAndKeepsWhatIsChosen) {
    const Json runs = json_of("perf write_lat --iters 5 --net roce,uet")["runs"];
    EXPECT_EQ(runs[0]["config"]["link"]["pfc"], true);
    EXPECT_EQ(runs[1]["config"]["link"]["pfc"], false);
    EXPECT_EQ(runs[1]["config"]["fabric"]["routing"], "spray");
    const ScratchFolder folder;
    const std::string chosen = folder.write("uet", hcasim("config --net uet --pfc on").out);
    const std::string usual = folder.write("ib", hcasim("config").out);
    EXPECT_EQ(json_of("perf write_lat --iters 5 --config " + chosen)["config"]["link"]["pfc"],
              true);
    EXPECT_EQ(json_of("perf write_lat --iters 5 --net uet --config " + usual)["config"],
              json_of("perf write_lat --iters 5 --net uet")["config"]);
    expect_refusal("perf write_lat --net roce --cc nscc", "Ultra Ethernet takes");
}

TEST(UltraEthernet, ReplaysWhatRoceDoes) {
    HCASIM_NEEDS_DATA();
    for (const char* name :
         {"chakra/feeder", "chakra/ring_allreduce_8", "nccl/dlrm_8rank", "goal/sweep3d_liballprof",
          "goal/mpi_4rank_traced.goal", "flows/foo2.cm", "aicb/microAllReduce.txt"}) {
        const Json runs = json_of("replay --net roce,uet " + data_file(name))["runs"];
        EXPECT_EQ(runs[1]["bytes"], runs[0]["bytes"]) << name;
        EXPECT_EQ(runs[1]["packets"]["data"], runs[0]["packets"]["data"]) << name;
    }
}

}  // namespace
}  // namespace hcasim::test
