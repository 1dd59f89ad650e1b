// --log, and the model's queues in --waves.

#include <set>

#include "models/base/text.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

std::size_t count_in(const std::string& text, std::string_view wanted) {
    return std::ranges::count_if(split(text, '\n'), [wanted](std::string_view line) {
        return line.find(wanted) != std::string_view::npos;
    });
}

TEST(Log, EachInstanceHasItsOwnVerbosityInAnyHost) {
    const Outcome run = hcasim(
        "traffic permutation --hosts 32 --size 16KiB --log hca20.receive:high --log "
        "hca3.supervisor");
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(count_in(run.error, "packets gets WRITE"), 4);
    EXPECT_THAT(run.error, HasSubstr("goes from RTR to RTS"));
    EXPECT_EQ(count_in(run.error, "hca20.receive: ") + count_in(run.error, "hca3.supervisor: "),
              count_in(run.error, " ns: "));
}

TEST(Log, NamesWhatWentWrongAndChangesNoResult) {
    const std::string line = "perf write_bw --iters 20 --fault 'corrupt nth=3' ";
    const Outcome run = hcasim(line + "--log 'hca*'");
    EXPECT_THAT(run.error, HasSubstr("hca1.port: "));
    EXPECT_THAT(run.error, HasSubstr("has a sequence NAK"));
    EXPECT_THAT(run.error, testing::Not(HasSubstr(" gets ")));

    Json logged = json_of(line + "--log 'hca*:full'");
    Json plain = json_of(line);
    logged.erase("host");
    plain.erase("host");
    EXPECT_EQ(logged, plain);
}

TEST(Log, AnUnknownStageOrLevelIsRefused) {
    expect_refusal("perf write_lat --log hca0.transmitter", "wqe_fetch, records, transmit");
    expect_refusal("perf write_lat --net ib,roce --log hca2", "hca0 to hca1");
    expect_refusal("perf write_lat --log hca0:loud", "--log");
}

TEST(Log, TheManualsDrawingHasEachStageAndQueueThatAWritePasses) {
    const std::string page = contents_of(HCASIM_SOURCE_DIR "/docs/architecture.md");
    const std::string drawing = page.substr(0, page.find("## The roles"));
    const std::string log = hcasim("perf write_lat --iters 1 --log hca0:high").error;
    std::set<std::pair<std::string, std::string>> queues;
    for (const std::string_view line : split(log, '\n')) {
        // Such as "hca0.port: 22624.305 ns: packets gets ...".
        const std::vector<std::string_view> words = split(line, ' ');
        if (words.size() > 4 && words[4] == "gets") {
            queues.emplace(words[0].substr(5, words[0].size() - 6), words[3]);
        }
    }
    EXPECT_EQ(queues.size(), 10);
    for (const auto& [stage, queue] : queues) {
        EXPECT_THAT(drawing, testing::AllOf(HasSubstr("[" + stage + "]"), HasSubstr(" " + queue)));
    }
}

TEST(Waves, TheModelsQueuesLieBesideTheRtl) {
    HCASIM_NEEDS_RTL();
    if (run_shell("command -v fst2vcd").status != 0) {
        GTEST_SKIP() << "GTKWave's fst2vcd is not installed";
    }
    const ScratchFolder folder;
    json_of("perf write_bw --size 8 --iters 5 --rtl responder --waves " + folder.path("a.fst"));
    const std::string dump = run_shell("fst2vcd " + folder.path("a.fst")).out;
    EXPECT_THAT(dump, HasSubstr("host1_responder"));
    const std::size_t scope = dump.find("host1_model_receive_packets");
    ASSERT_NE(scope, std::string::npos);
    const std::size_t end = dump.find(" occupancy", scope);
    const std::size_t start = dump.rfind(' ', end - 1);
    // The five packets come far apart, so the queue holds each alone.
    const std::string one = "b" + std::string(31, '0') + "1" + dump.substr(start, end - start);
    EXPECT_EQ(std::ranges::count(split(dump, '\n'), one), 5);
}

}  // namespace
}  // namespace hcasim::test
