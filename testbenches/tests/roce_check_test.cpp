// Each finding of `check`: the harm that its fault does, and that its advice ends it.

#include "testbenches/tests/flow_files.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

struct Mended {
    Json finding;
    Json faulty;
    Json advised;
};

/// `fabric` has the options that both commands take.
Mended mend(const std::string& kind, const std::string& workload, const std::string& fabric,
            int status = 0) {
    const std::string options = " --net roce " + fabric;
    const Json finding = json_of("check" + options, 1)["findings"].at(0);
    EXPECT_EQ(finding["kind"], kind);
    EXPECT_THAT(finding["message"].get<std::string>(),
                HasSubstr(finding["port"].get<std::string>()));
    const std::string advice =
        fmt::format(" {}", fmt::join(finding["advice"].get<std::vector<std::string>>(), " "));
    EXPECT_EQ(json_of("check" + options + advice)["findings"], Json::array());

    const Outcome faulty = hcasim(workload + options + " --json -");
    EXPECT_EQ(faulty.status, status);
    EXPECT_THAT(faulty.error, testing::StartsWith("hcasim: warning on roce: " +
                                                  finding["message"].get<std::string>()));
    return {finding, Json::parse(faulty.out), json_of(workload + options + advice)};
}

const std::string kIncast = "traffic incast --hosts 9 --size 10MB";

void expect_drops_end(const Mended& runs, const char* cause) {
    EXPECT_GT(runs.faulty["packets"]["dropped_by_cause"][cause], 0);
    EXPECT_EQ(runs.advised["packets"]["dropped"], 0);
}

TEST(Check, HeadroomTooSmallForTheCable) {
    const Mended runs =
        mend("headroom", kIncast,
             "--topology star:9 --cc none --set link.cable_metres=300 --headroom 100KB");
    EXPECT_GT(runs.faulty["packets"]["pause"], 0);
    expect_drops_end(runs, "headroom");
}

TEST(Check, HeadroomFromATableForShorterCables) {
    HCASIM_NEEDS_DATA();
    expect_drops_end(mend("headroom", kIncast,
                          "--topology star:9 --cc none --rate 100G --set link.cable_metres=2000 "
                          "--headroom-table " +
                              data_file("switches/pg_profile_lookup.ACS-MSN2700.ini")),
                     "headroom");
}

TEST(Check, EcnThresholdsAbovePfcs) {
    const Mended runs =
        mend("ecn_above_pfc", kIncast, "--topology star:9 --set ecn.kmin=30MB --set ecn.kmax=40MB");
    EXPECT_EQ(runs.faulty["packets"]["cnp"], 0);
    EXPECT_GT(runs.faulty["packets"]["pause"], 100);
    EXPECT_EQ(runs.advised["packets"]["pause"], 0);
}

TEST(Check, PriorityMapsThatDisagree) {
    for (const char* fault :
         {"switch:dcb.dscp_map=26:4", "3:dcb.dscp_map=26:4", "switch:dcb.trust=pcp"}) {
        const Mended runs = mend("priority_mismatch", kIncast,
                                 fmt::format("--topology star:9 --cc none --on {}", fault));
        EXPECT_GT(runs.faulty["packets"]["dropped"], 0) << fault;
        EXPECT_EQ(runs.advised["packets"]["dropped"], 0) << fault;
    }
}

TEST(Check, RdmaOnALossyClass) {
    for (const char* fault : {"--set transport.dscp=0", "--on switch:dcb.pfc=4", "--pfc off"}) {
        expect_drops_end(
            mend("lossy_class", kIncast, fmt::format("--topology star:9 --cc none {}", fault)),
            "buffer_full");
    }
}

TEST(Check, MtuMismatch) {
    const Mended runs =
        mend("mtu_mismatch", kIncast, "--topology leaf-spine:3,1,3 --on spine0:dcb.mtu=1500", 1);
    EXPECT_EQ(runs.finding["advice"][1], "spine0:dcb.mtu=4160");
    expect_drops_end(runs, "mtu");
}

TEST(Check, OvercommittedBuffer) {
    for (const char* fault : {"buffer.size=4MB", "buffer.headroom_pool=500KB"}) {
        expect_drops_end(
            mend("overcommitted_buffer", kIncast,
                 fmt::format("--topology star:9 --cc none --link-latency 5us --set {}", fault)),
            "headroom");
    }
}

TEST(Check, CyclicBufferDependency) {
    const Mended runs =
        mend("cyclic_buffer_dependency", "traffic permutation --hosts 32 --size 4MB",
             "--topology torus:8,4 --engine minhop --cc none --switch-buffer 256KiB", 1);
    EXPECT_THAT(runs.faulty["problems"][0].get<std::string>(), testing::StartsWith("PFC deadlock"));
    EXPECT_EQ(runs.advised["status"], "ok");
}

TEST(Check, AckTimeoutBelowTheRoundTrip) {
    const Mended runs = mend("ack_timeout", "perf write_bw --iters 50",
                             "--link-latency 50us --set transport.timeout=3");
    EXPECT_GT(runs.faulty["packets"]["retransmitted"], 0);
    EXPECT_EQ(runs.advised["packets"]["retransmitted"], 0);
}

TEST(Check, TheDefaultsPassAtEachRateAndOnEachSwitch) {
    for (const char* options :
         {"--rate 10G", "--rate 25G --switch spectrum", "--rate 1600G --switch tomahawk-5",
          "--switch tomahawk-3", "--switch tomahawk-4", "--rate 800G --switch spectrum-4",
          "--topology torus:4x4,2", "--topology fat-tree:8", "--topology star:1000"}) {
        EXPECT_EQ(
            json_of(fmt::format("check --net roce --topology star:32 {}", options))["findings"],
            Json::array())
            << options;
    }
}

TEST(Check, AdviceIsQuotedForTheShell) {
    const ScratchFolder folder;
    const std::string topology = folder.write("topology.conf", "SwitchName=a$b Nodes=n[1-2]\n");
    EXPECT_THAT(hcasim("check --net roce --on 'a$b:dcb.mtu=1500' --topology " + topology).out,
                HasSubstr("--on 'a$b:dcb.mtu=4160'"));
}

TEST(Check, BadSettingsAreRefused) {
    const std::string run = "traffic incast --hosts 3 --size 1KB --net roce ";
    expect_refusal(run + "--on leaf9:dcb.pfc=3", "leaf9");
    expect_refusal(run + "--on switch:link.rate=10G", "may differ between switches");
    expect_refusal(run + "--set ecn.kmin=2MB --set ecn.kmax=1MB", "above ecn.kmax");
    expect_refusal(run + "--set buffer.headroom_pool=1GB", "buffer.size");
    expect_refusal(run + "--event 'stall switch'", "only a host");
    expect_refusal("perf write_bw --cc dcqcn", "RoCE v2");
}

}  // namespace
}  // namespace hcasim::test
