// A sample of each text format gives the same result however it was saved.

#include <fmt/format.h>

#include <regex>

#include "models/base/text.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

#define SEEDS HCASIM_SOURCE_DIR "/testbenches/fuzz/seeds/"

struct Sample {
    std::string path;
    /// The file's path follows it.
    std::string command;
    /// The changes that its format forbids, or that give another meaning.
    std::string exempt;
};

std::vector<Sample> samples() {
    const std::string topology = "traffic incast --hosts 2 --size 64KiB --topology ";
    const std::string on_leaf = topology + SEEDS "topology/ibnetdiscover.txt ";
    const std::string poisson = "traffic poisson --hosts 4 --flows 5 --sizes ";
    const std::string bench = "perf write_bw --iters 5 ";
    return {
        {SEEDS "trace/aicb.csv", "replay "},
        {SEEDS "trace/exchange.goal", "replay "},
        {SEEDS "trace/hpcc_flows.txt", "replay "},
        {SEEDS "trace/kineto.json", "replay ", "capitals comments"},
        {SEEDS "trace/layers.txt", "replay "},
        {SEEDS "trace/liballprof.txt", "replay "},
        {SEEDS "trace/nccl.log", "replay "},
        {SEEDS "trace/ring.graph", "replay "},
        {SEEDS "trace/triggers.cm", "replay "},
        {SEEDS "topology/hpcc.txt", topology},
        {SEEDS "topology/htsim.topo", topology},
        {SEEDS "topology/ibnetdiscover.txt", topology},
        {SEEDS "topology/ibsim.net", topology},
        {SEEDS "topology/ports.txt", topology},
        {SEEDS "topology/simai.txt", topology},
        {SEEDS "topology/slurm.conf", topology},
        {SEEDS "tables/ibroute.txt", on_leaf + "--tables "},
        {SEEDS "tables/lfts.dump", on_leaf + "--tables "},
        {SEEDS "tables/partitions.conf", on_leaf + "--set transport.pkey=0x8001 --partitions "},
        {SEEDS "tables/pg_profile_lookup.ini", "check --net roce --hosts 4 --headroom-table "},
        {SEEDS "tables/placement.txt", "traffic incast --hosts 4 --size 9000 --placement "},
        {SEEDS "tables/sizes.csv", poisson},
        {SEEDS "tables/sizes.txt", poisson},
        {SEEDS "settings/config.toml", bench + "--config "},
        {SEEDS "settings/opensm.conf", bench + "--opensm "},
        {SEEDS "settings/result.json", bench + "--config ", "capitals comments"},
        {HCASIM_SOURCE_DIR "/testbenches/script/examples/datagrams.verbs", "verbs "},
    };
}

std::map<std::string, std::string> variants_of(const std::string& text) {
    const auto with = [&text](const char* pattern, const char* replacement) {
        return std::regex_replace(text, std::regex(pattern), replacement);
    };
    std::string capitals = text;
    std::ranges::transform(text, capitals.begin(), [](unsigned char letter) {
        return static_cast<char>(std::toupper(letter));
    });
    // Not within quotes, where a blank belongs to a name or a value.
    const char* blank = R"( (?=([^"\n]*"[^"\n]*")*[^"\n]*\n))";
    return {{"crlf", with("\n", "\r\n")},
            {"mark", "\xEF\xBB\xBF" + text},
            {"tabs", with(blank, "\t")},
            {"spaces", with(blank, "   ")},
            {"indented", "  " + with("\n", " \n  ")},
            {"blank-lines", "\n" + with("\n", "\n\n")},
            {"comments", "# Größe\n" + with("\n", "\n# 网络\n")},
            {"unended", text.substr(0, text.size() - 1)},
            {"capitals", capitals}};
}

/// Without what names the file, or a line or a thing in it.
Json figures_of(const std::string& command) {
    const Json run = json_of(command);
    Json figures;
    for (const char* key : {"sim_time_ns", "bytes", "messages", "counters", "headroom"}) {
        figures[key] = run.value(key, Json());
    }
    const Json config = run.value("config", Json::object());
    for (const char* section : {"link", "transport"}) {
        figures[section] = config.value(section, Json());
    }
    return figures;
}

TEST(Variants, EachTextFormatIsReadAsPeopleSaveIt) {
    const ScratchFolder folder;
    for (const auto& [path, command, exempt] : samples()) {
        SCOPED_TRACE(path);
        const Json clean = figures_of(command + path);
        const auto expect_same = [&, &start = command](const std::string& file) {
            SCOPED_TRACE(file);
            EXPECT_NO_THROW(EXPECT_EQ(Json::diff(clean, figures_of(start + file)), Json::array()));
        };
        for (const auto& [name, text] : variants_of(contents_of(path))) {
            if (exempt.find(name) == std::string::npos) {
                expect_same(folder.write(name, text));
            }
        }
        const std::string packed = "'" + folder.path("Größe 网络.gz") + "'";
        ASSERT_EQ(run_shell(fmt::format("gzip < {} > {}", path, packed)).status, 0);
        expect_same(packed);
    }
}

TEST(Variants, ARateHasItsUsualSpellings) {
    for (const char* rate : {"400G", "400g", "400Gbps", "400Gb/s", "'400 Gbit/s'", "0.4T", "ndr"}) {
        EXPECT_THAT(hcasim(std::string("config --nic cx3 --rate ") + rate).out,
                    testing::HasSubstr("\nrate = \"400G\""))
            << rate;
    }
}

TEST(Variants, AMistypedProfileSuggestsTheNearest) {
    expect_refusal("config --nic idael", "did you mean 'ideal'");
    expect_refusal("config --switch tomahawk5", "did you mean 'tomahawk-5'");
}

}  // namespace
}  // namespace hcasim::test
