// The command line with RTL in the adapters.

#include <fmt/format.h>

#include "models/base/text.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Rtl : public testing::Test {
    void SetUp() override { HCASIM_NEEDS_RTL(); }
};

constexpr std::array kPerfTests{"write_bw",  "read_bw",  "send_bw",  "atomic_bw",
                                "write_lat", "read_lat", "send_lat", "atomic_lat"};

/// What was simulated, without what it cost.
Json outcome_of(Json run) {
    for (const char* key : {"config", "events", "host", "rtl"}) {
        run.erase(key);
    }
    return run;
}

/// Lockstep must find nothing, and change nothing.
Json expect_in_step(const std::string& command) {
    Json run = json_of(command + " --rtl all --lockstep");
    EXPECT_EQ(run["rtl"]["mismatches"], 0) << command;
    for (const auto& [name, block] : run["rtl"]["blocks"].items()) {
        EXPECT_GE(block["compared"], block["commands"]) << name;
        EXPECT_GT(block["commands"], 10) << name;
    }
    EXPECT_EQ(run["rtl"]["blocks"].size(), 6);
    EXPECT_EQ(outcome_of(run), outcome_of(json_of(command))) << command;
    return run;
}

TEST_F(Rtl, ARealTraceWithLossIsInStepOnBothFabrics) {
    HCASIM_NEEDS_DATA();
    for (const char* net : {"ib", "roce"}) {
        const Json run = expect_in_step(fmt::format("replay {} --payload --loss 0.01 --net {}",
                                                    data_file("goal/mpi_4rank_traced.goal"), net));
        EXPECT_EQ(run["payload"]["verified_bytes"], run["bytes"]);
    }
}

TEST_F(Rtl, EachPerfTestWithLossIsInStepOnBothFabrics) {
    for (const char* test : kPerfTests) {
        for (const char* net : {"ib", "roce"}) {
            const Json run = expect_in_step(
                fmt::format("perf {} --iters 60 --payload --loss 0.05 --net {}", test, net));
            EXPECT_GT(run["packets"]["retransmitted"], 0) << test;
        }
    }
}

TEST_F(Rtl, EachFramingIsInStep) {
    for (const char* framing :
         {"--net roce1", "--net roce --set link.ipv6=on --set link.vlan=5", "--set link.grh=on"}) {
        expect_in_step(
            fmt::format("perf send_bw --size 301 --iters 50 --fault 'corrupt p=0.1' {}", framing));
    }
}

TEST_F(Rtl, APausedOrStarvedPortIsInStep) {
    const std::string incast = "traffic incast --hosts 6 --size 1MB --on 0:pcie.link=gen3x4";
    EXPECT_GT(expect_in_step(incast + " --net roce")["packets"]["pause"], 0);
    EXPECT_GT(expect_in_step(incast)["counters"]["port_xmit_wait"], 0);
}

TEST_F(Rtl, DeliversTheModelsBytesAcross8KiBWithBackPressureAndALostPacket) {
    for (const char* test : {"write_bw", "read_bw", "send_bw"}) {
        for (const int size : {8191, 8192, 8193}) {
            const std::string command = fmt::format(
                "perf {} --size {} --iters 8 --payload --check --fault 'drop nth=5'", test, size);
            const Json run = json_of(command + " --rtl all --set rtl.back_pressure=0.5");
            EXPECT_GT(run["packets"]["dropped"], 0) << command;
            EXPECT_EQ(run["payload"], Json({{"verified_bytes", 8 * size}, {"mismatches", 0}}));
            EXPECT_EQ(run["payload"], json_of(command)["payload"]);
        }
    }
}

TEST_F(Rtl, EachBlockWorksAloneAndOnlyOnItsHosts) {
    const std::string command = "traffic permutation --hosts 4 --size 40000 --payload --rtl ";
    for (const char* block : {"requester", "responder", "link", "scheduler"}) {
        const Json two = json_of(command + block)["rtl"];
        EXPECT_EQ(two["blocks"].size(), 1);
        EXPECT_EQ(two["compared"], 0);
        const Json three = json_of(command + block + " --rtl-hosts 3,1-2")["rtl"];
        EXPECT_GT(three["blocks"][block]["commands"], two["blocks"][block]["commands"]);
    }
}

TEST_F(Rtl, ATimeoutCostsTheSameCyclesHoweverLongItIs) {
    const auto run_with = [](int exponent) {
        return json_of(
            fmt::format("perf write_bw --size 8 --iters 1 --rtl all --fault 'drop nth=1 host=1' "
                        "--set transport.timeout={}",
                        exponent));
    };
    const Json brief = run_with(4);
    const Json usual = run_with(14);
    EXPECT_GT(time_ns(usual), 67e6);
    EXPECT_LT(time_ns(brief), 1e6);
    EXPECT_EQ(usual["rtl"]["cycles"], brief["rtl"]["cycles"]);
    EXPECT_LT(usual["rtl"]["cycles"], 1000);
}

TEST_F(Rtl, ASlowClockLimitsTheRate) {
    // 65 beats of a 4,096-byte packet, and 2 cycles of pipeline, at 4 ns each.
    const double expected = 4096 * 8 / (67 * 4.0);
    EXPECT_NEAR(figure("perf write_bw --iters 50 --rtl icrc --set rtl.cycle=4ns", "gbps"), expected,
                0.02 * expected);
}

TEST_F(Rtl, LockstepCatchesAFaultyResponder) {
    const std::string command =
        "'" HCASIM_FAULTY_PROGRAM "' perf write_bw --iters 20 --rtl responder --lockstep --json - ";
    EXPECT_EQ(run_shell(command + "--fault 'drop nth=5 host=1'").status, 0);

    const Outcome outcome =
        run_shell(command + "--fault 'drop nth=5 host=1' --fault 'drop nth=300 host=1'");
    EXPECT_EQ(outcome.status, 1);
    const Json run = Json::parse(outcome.out);
    EXPECT_EQ(run["status"], "failed");
    EXPECT_EQ(run["rtl"]["mismatches"], 1);
    const Json& mismatch = run["rtl"]["mismatch"];
    EXPECT_EQ(mismatch["host"], 1);
    EXPECT_EQ(mismatch["field"], "res.actions.verdict");
    EXPECT_EQ(mismatch["model"], "OUT_OF_SEQUENCE");
    EXPECT_EQ(mismatch["rtl"], "DISCARDED");
    EXPECT_EQ(mismatch["events"].size(), 8);
    EXPECT_NEAR(mismatch["time_ns"].get<double>(), time_ns(run), 10);
    EXPECT_THAT(outcome.error,
                AllOf(HasSubstr(fmt::format("on QP {}\n", mismatch["qp"].get<int>())),
                      HasSubstr("packet:  WRITE_"), HasSubstr("-> verdict=EXECUTED")));
}

TEST_F(Rtl, WhatABlockLacksIsRefusedByName) {
    expect_refusal("perf send_bw --transport ud --rtl responder",
                   "hca_responder lacks the UD service");
    expect_refusal("perf write_bw --transport uc --rtl requester --lockstep --net ib,roce",
                   "hca_requester lacks the UC service");
    expect_refusal("perf write_bw --recovery selective --rtl all", "lacks selective recovery");
    expect_refusal("perf write_bw --qps 5000 --iters 5 --rtl scheduler",
                   "hca_scheduler lacks room for more than 4096 QPs");
    EXPECT_EQ(
        hcasim("perf send_bw --transport ud --iters 9 --rtl icrc,link,scheduler --lockstep").status,
        0);
}

TEST_F(Rtl, BadOptionsAreRefused) {
    const ScratchFolder folder;
    const std::string perf = "perf write_bw --iters 5 ";
    expect_refusal(perf + "--rtl respnder", "did you mean 'responder'");
    expect_refusal(perf + "--rtl icrc,none", "none cannot be in a list");
    expect_refusal(perf + "--rtl icrc --rtl-hosts 1-2", "there is no host 2");
    expect_refusal(perf + "--rtl icrc --rtl-hosts 1-0", "'1-0' is not a host");
    expect_refusal(perf + "--lockstep", "there is no RTL to compare");
    expect_refusal(perf + "--waves " + folder.path("w"), "there is no RTL to record");
    expect_refusal(perf + "--rtl icrc --waves-from 2us --waves-until 1us", "is not after");
    expect_refusal(perf + fmt::format("--rtl icrc --waves {0} --vectors {0}", folder.path("w")),
                   "needs a file of its own");
    expect_refusal(perf + "--rtl all --transport uc --waves " + folder.path("w"), "lacks");
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

struct Dump {
    std::string text;
    std::vector<double> times_ns;
    int rising_edges = 0;
};

/// As GTKWave reads it. The edges are those of the first block's clock.
Dump read_waves(const std::string& path) {
    Dump dump{run_shell("fst2vcd " + path).out};
    std::string rise;
    for (const std::string_view line : split(dump.text, '\n')) {
        if (rise.empty() && line.ends_with(" clk $end")) {
            rise = "1" + std::string(split(line, ' ')[3]);
        } else if (line.starts_with('#')) {
            dump.times_ns.push_back(std::stod(std::string(line.substr(1))) / 1000);
        } else if (line == rise && dump.times_ns.size() > 1) {
            ++dump.rising_edges;
        }
    }
    return dump;
}

TEST_F(Rtl, WavesHaveEachBlockWithinTheWindow) {
    if (run_shell("command -v fst2vcd").status != 0) {
        GTEST_SKIP() << "GTKWave's fst2vcd is not installed";
    }
    const ScratchFolder folder;
    const std::string command =
        "perf write_bw --iters 10 --rtl all --net ib,roce --waves-from 3us "
        "--waves-until 5us --waves ";
    json_of(command + folder.path("a.fst"));
    json_of(command + folder.path("b.fst"));
    EXPECT_EQ(contents_of(folder.path("a.ib.fst")), contents_of(folder.path("b.ib.fst")));
    const Dump dump = read_waves(folder.path("a.roce.fst"));
    EXPECT_THAT(dump.text, AllOf(HasSubstr("host0_requester"), HasSubstr("host1_icrc_in"),
                                 HasSubstr("expected_psn [23:0]")));
    ASSERT_GT(dump.times_ns.size(), 1000);
    EXPECT_EQ(dump.times_ns.front(), 3000);
    EXPECT_NEAR(dump.times_ns.back(), 4950, 50);
    EXPECT_TRUE(std::ranges::is_sorted(dump.times_ns));

    // Two packets of 8 + 12 + 16 + 100 bytes, at three beats and three cycles of pipeline each.
    json_of("perf write_lat --size 100 --iters 2 --rtl icrc --waves " + folder.path("c.fst"));
    EXPECT_GE(read_waves(folder.path("c.fst")).rising_edges, 2 * 6);

    const Json late = json_of("perf write_lat --iters 2 --rtl link --waves-from 1s --waves " +
                              folder.path("d.fst"));
    EXPECT_THAT(late["notes"].dump(), HasSubstr("no RTL had its clock running"));
}

TEST_F(Rtl, ARunsConfigurationRepeatsIt) {
    const ScratchFolder folder;
    Json first = json_of(
        "perf read_bw --iters 9 --rtl link,requester --rtl-hosts 0 --set "
        "rtl.back_pressure=0.5 --set rtl.cycle=3ns");
    Json second = json_of("perf read_bw --config " + folder.write("run.json", first.dump()));
    EXPECT_EQ(first["config"]["rtl"]["blocks"], "requester,link");
    first.erase("host");
    second.erase("host");
    EXPECT_EQ(first, second);
}

}  // namespace
}  // namespace hcasim::test
