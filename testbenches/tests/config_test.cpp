#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

TEST(Config, ReadsBackWhatItPrints) {
    const ScratchFolder folder;
    const std::string printed = hcasim(
                                    "config --nic cx3 --net ib,roce --loss 1e-5 --topology star:4 "
                                    "--on 1-2:pcie.link=gen1x1 --on 3:host.poll=1us")
                                    .out;
    EXPECT_THAT(printed, HasSubstr("link = \"gen3x8\""));
    EXPECT_EQ(hcasim("config --config " + folder.write("saved.toml", printed)).out, printed);
}

TEST(Config, FlagsBeatFilesAndFilesBeatProfiles) {
    const ScratchFolder folder;
    const std::string file =
        folder.write("mine.toml", "nic.profile = 'cx5'\n[link]\nrate = '50G'\nmtu = 512\n");
    const Json config = json_of("perf read_lat --iters 1 --mtu 1024 --config " + file)["config"];
    EXPECT_EQ(config["pcie"]["link"], "gen3x16");
    EXPECT_EQ(config["link"]["rate"], "50G");
    EXPECT_EQ(config["link"]["mtu"], 1024);
}

TEST(Config, AResultRepeatsItsRun) {
    const ScratchFolder folder;
    hcasim("traffic permutation --hosts 6 --size 99KB --seed 5 --loss 0.02 --json " +
           folder.path("first.json"));
    Json first = Json::parse(contents_of(folder.path("first.json")));
    Json again = json_of("traffic permutation --config " + folder.path("first.json"));
    first.erase("host");
    again.erase("host");
    EXPECT_EQ(first, again);
}

TEST(Config, EachHostGetsTheLastOverrideThatNamesIt) {
    for (const auto& [server, microseconds] : {std::pair{1, 10}, {2, 20}, {3, 10}, {4, 0}}) {
        const std::string command =
            "perf read_lat --iters 3 --topology star:5 --set host.memory_latency=0ns "
            "--set perf.server=" +
            std::to_string(server);
        const std::string rules =
            server == 1 ? " --on 1:host.memory_latency=10us"
                        : " --on 1-" + std::to_string(std::min(server, 3)) +
                              ":host.memory_latency=10us --on 2:host.memory_latency=20us";
        EXPECT_NEAR(figure(command + rules, "latency_us") - figure(command, "latency_us"),
                    microseconds, 0.001)
            << server;
    }
}

TEST(Config, EveryProfileRuns) {
    for (const std::string name : {"cx3", "cx4", "cx5", "cx6", "cx7", "ideal"}) {
        EXPECT_EQ(json_of("perf send_lat --iters 3 --nic " + name)["config"]["nic"]["profile"],
                  name);
    }
}

TEST(Manual, TheReferencePageIsCurrent) {
    EXPECT_EQ(hcasim("reference").out, contents_of(HCASIM_SOURCE_DIR "/docs/reference.md"))
        << "run: hcasim reference > docs/reference.md";
    EXPECT_EQ(hcasim("options").out, contents_of(HCASIM_SOURCE_DIR "/docs/options.md"))
        << "run: hcasim options > docs/options.md";
}

TEST(Manual, EachCommandHasHelp) {
    for (const std::string command :
         {"replay", "perf", "collective", "traffic", "inspect", "config"}) {
        EXPECT_THAT(hcasim("--help").out, HasSubstr("  " + command));
        EXPECT_THAT(hcasim(command + " --help").out, HasSubstr("Usage: hcasim " + command));
    }
}

}  // namespace
}  // namespace hcasim::test
