// Timelines, CSV files, sweeps and comparisons. report_in_browser.py has the reports.

#include <fmt/format.h>

#include "models/base/text.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kHostileName = "</script><b>=1+1";

std::vector<Json> slices_of(const Json& timeline, const std::string& track) {
    std::vector<Json> slices;
    std::ranges::copy_if(timeline["traceEvents"], std::back_inserter(slices),
                         [&](const Json& event) { return event.value("cat", "") == track; });
    return slices;
}

TEST(Timeline, ShowsEachRanksOperationsAndMessagesAtTheirTimes) {
    const ScratchFolder folder;
    const Json run = replay_text(
        "hcasim-graph 1\nranks 2\nrank 0\ncompute 30us\nsend 1MB to 1\nrank 1\nrecv 1MB from 0\n",
        "--timeline " + folder.path("t.json") + kBareLink);
    const Json timeline = Json::parse(contents_of(folder.path("t.json")));
    const std::vector<Json> computation = slices_of(timeline, "compute");
    ASSERT_EQ(computation.size(), 1);
    EXPECT_DOUBLE_EQ(computation[0]["dur"], 30);
    const std::vector<Json> messages = slices_of(timeline, "messages");
    ASSERT_EQ(messages.size(), 1);
    EXPECT_EQ(messages[0]["args"]["bytes"], 1'000'000);
    EXPECT_GT(messages[0]["ts"], 30);
    // 20 us at 400G, and a round trip.
    EXPECT_NEAR(messages[0]["dur"], 22, 1.5);
    double end = 0;
    for (const Json& slice : slices_of(timeline, "communication")) {
        end = std::max(end, slice["ts"].get<double>() + slice["dur"].get<double>());
    }
    EXPECT_NEAR(end * 1000, time_ns(run), 0.01);
    EXPECT_THAT(timeline.dump(), HasSubstr("host0: PCIe link, from host"));
}

TEST(Recording, ChangesNoResult) {
    const ScratchFolder folder;
    const std::string line = "traffic incast --hosts 9 --size 1MB --net roce --explain";
    Json plain = json_of(line);
    Json recorded = json_of(fmt::format("{} --report {} --timeline {}", line, folder.path("r.html"),
                                        folder.path("t.json")));
    plain.erase("host");
    recorded.erase("host");
    EXPECT_EQ(plain, recorded);
}

TEST(Csv, HasEachFlowAndCountersThatAddUp) {
    const ScratchFolder folder;
    json_of(fmt::format("traffic incast --hosts 3 --size 8KiB --flows-csv {} --counters-csv {}",
                        folder.path("f.csv"), folder.path("c.csv")));
    EXPECT_THAT(contents_of(folder.path("f.csv")),
                ContainsRegex("^source,.*\n1,0,host1,host0,8192,0.000,.*\n2,0,host2,host0,8192,"));
    const std::string counters = contents_of(folder.path("c.csv"));
    EXPECT_THAT(counters, HasSubstr("total,tx_data_bytes,16384\n"));
    EXPECT_THAT(counters, HasSubstr("host2,tx_data_bytes,8192\n"));
}

TEST(Names, StayTextInTheTimelineAndInCsv) {
    const ScratchFolder folder;
    std::string topology = hcasim("export ibnetdiscover --topology star:2").out;
    for (const auto& [from, to] : {std::pair("host0", kHostileName), std::pair("host1", "=1+1")}) {
        for (std::size_t place = 0; (place = topology.find(from)) != std::string::npos;) {
            topology.replace(place, 5, to);
        }
    }
    replay_text(
        fmt::format("DATA\n1\n{} -1 10 NONE 0 10 NONE 0 10 ALLREDUCE 1000 10\n", kHostileName),
        fmt::format("--ranks 2 --topology {} --timeline {} --flows-csv {}",
                    folder.write("fabric", topology), folder.path("t.json"), folder.path("f.csv")));
    const Json timeline = Json::parse(contents_of(folder.path("t.json")));
    EXPECT_EQ(slices_of(timeline, "compute").at(0)["name"],
              fmt::format("{}: compute", kHostileName));
    EXPECT_THAT(timeline.dump(), HasSubstr(fmt::format("\"rank 0 on {}\"", kHostileName)));
    // A spreadsheet takes what follows an apostrophe as text.
    EXPECT_THAT(contents_of(folder.path("f.csv")), HasSubstr(R"(0,1,"</script><b>=1+1","'=1+1",)"));
}

TEST(Sweep, GivesEachPointsOwnResultAndStudentsInterval) {
    const std::string command =
        "perf write_bw --iters 200 --recovery selective --set transport.timeout=4";
    const ScratchFolder folder;
    const Outcome swept = hcasim(
        fmt::format("sweep --vary link.rate=100G,200G --vary loss=0.01 --seeds 3 --json {} -- {}",
                    folder.path("s.json"), command));
    ASSERT_EQ(swept.status, 0) << swept.error;
    const Json sweep = Json::parse(contents_of(folder.path("s.json")));
    ASSERT_EQ(sweep["runs"].size(), 6);
    std::vector<double> own;
    for (const int seed : {1, 2, 3}) {
        own.push_back(
            figure(fmt::format("{} --rate 200G --loss 0.01 --seed {}", command, seed), "gbps"));
        EXPECT_EQ(sweep["runs"][2 + seed]["results"][0]["gbps"], own.back());
    }
    const double mean = (own[0] + own[1] + own[2]) / 3;
    const double deviation = std::hypot(own[0] - mean, own[1] - mean, own[2] - mean) / std::sqrt(2);
    const Json& gbps = sweep["comparison"]["groups"][1]["metrics"]["gbps"];
    EXPECT_NEAR(gbps["mean"], mean, 1e-9);
    // From a table of Student's t, for two degrees of freedom.
    EXPECT_NEAR(gbps["ci95"].get<double>() / (deviation / std::sqrt(3)), 4.303, 0.001);
}

TEST(Sweep, KeepsTheOtherPointsWhenOneFails) {
    const Outcome swept = hcasim("sweep --vary loss=0,1,2 -- perf write_bw --iters 10");
    EXPECT_EQ(swept.status, 1);
    EXPECT_THAT(swept.out, ContainsRegex("\n0 +1/1 .*\n1 +0/1 .*\n2 +0/1 "));
    EXPECT_THAT(swept.error, HasSubstr("loss = 2: --loss"));
}

TEST(Sweep, ThatIsKilledGoesOnAndGivesTheSameTable) {
    const ScratchFolder folder;
    const std::string sweep = fmt::format(
        "cd {} || exit; {} sweep --seeds 4 --vary loss=0,0.001 -j 1 --csv s.csv -- perf write_bw "
        "--iters 3000",
        folder.path(), HCASIM_PROGRAM);
    const Outcome whole = run_shell(sweep);
    const std::string rows = contents_of(folder.path("s.csv"));
    std::filesystem::remove(folder.path("s.csv"));
    run_shell(fmt::format(
        "({} & until ls .hcasim-sweep-*/1-*.done; do sleep 0.002; done; kill -9 $!; wait)", sweep));
    ASSERT_FALSE(std::filesystem::exists(folder.path("s.csv")));
    const Outcome resumed = run_shell(sweep);
    EXPECT_THAT(resumed.error, ContainsRegex("resuming, with [2-7] of 8"));
    EXPECT_EQ(resumed.out, whole.out);
    EXPECT_EQ(contents_of(folder.path("s.csv")), rows);
    EXPECT_EQ(run_shell("ls -A " + folder.path()).out, "s.csv\n");
}

TEST(Sweep, RefusesWhatIsNoGrid) {
    expect_refusal("sweep -- perf write_bw", "needs --vary");
    expect_refusal("sweep --vary rate -- perf write_bw", "is not KEY=A,B,C");
    expect_refusal("sweep --vary link.rat=1G -- perf write_bw", "link.rate");
    expect_refusal("sweep --vary seed=1..999999999 -- perf write_bw", "more than 100,000 points");
    expect_refusal("sweep --seeds 2 -- perf write_bw --pcap a.pcap", "no files of their own");
    expect_refusal("sweep --seeds 2 -- config", "sweep runs one of");
}

TEST(Compare, ShowsOnlyTheSettingsThatDiffer) {
    const ScratchFolder folder;
    hcasim("perf write_bw --iters 50 --mtu 1024 --json " + folder.path("a.json"));
    hcasim("perf write_bw --iters 50 --json " + folder.path("b.json"));
    const Outcome compared =
        hcasim(fmt::format("compare {} {}", folder.path("a.json"), folder.path("b.json")));
    EXPECT_THAT(compared.out, ContainsRegex("^link.mtu +OK +Gb/s.*\n1024 +1/1 .*\n4096 +1/1 "));
    expect_refusal("compare " + folder.write("c.json", R"({"format_version": 1})"),
                   "c.json: this JSON is not the result of a run");
    expect_refusal(fmt::format("compare {0} --csv {0}", folder.path("a.json")), "a.json");
}

TEST(Studies, OneRunsFromItsFileAndDrawsItsFigure) {
    const ScratchFolder folder;
    const Outcome study = run_shell(
        fmt::format("{0} {1}/scripts/studies {1}/studies/1_latency.toml --hcasim {2} --output {3}",
                    HCASIM_PYTHON, HCASIM_SOURCE_DIR, HCASIM_PROGRAM, folder.path()));
    ASSERT_EQ(study.status, 0) << study.error;
    EXPECT_THAT(contents_of(folder.path("1_latency.png")), testing::StartsWith("\x89PNG"));
    const std::string manual = contents_of(HCASIM_SOURCE_DIR "/docs/studies.md");
    EXPECT_THAT(manual, HasSubstr(trimmed(study.out.substr(study.out.find('|')))));
}

}  // namespace
}  // namespace hcasim::test
