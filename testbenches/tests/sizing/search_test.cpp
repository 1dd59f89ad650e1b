// sweep --search.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

Json findings_of(const std::string& options, const std::string& command, int status = 0) {
    const Outcome outcome = hcasim(fmt::format("sweep {} --json - -- {}", options, command));
    EXPECT_EQ(outcome.status, status) << outcome.error;
    return Json::parse(outcome.out)["comparison"]["search"];
}

TEST(Search, FindsTheLeastValueAtEachPointOfTheGrid) {
    // A core posts a request every 183 ns, or every 366.
    const Json found = findings_of(
        "--vary host.post_send=183ns,366ns --seeds 2 --search cores=1..64 --reach mpps=40",
        "perf write_bw --size 8 --iters 1000");
    ASSERT_EQ(found.size(), 2);
    EXPECT_EQ(found[0]["value"], "8");
    EXPECT_EQ(found[1]["point"]["host.post_send"], "366ns");
    EXPECT_EQ(found[1]["value"], "15");
}

TEST(Search, GoesDownwardInTheSmallerUnit) {
    // A write crosses PCIe twice, and takes 854.7 ns where each crossing takes 200.
    EXPECT_EQ(findings_of("--search pcie.latency=1us..0ns --reach 'latency_us<=1'",
                          "perf write_lat --iters 5")[0]["value"],
              "272ns");
}

TEST(Search, TakesAListAndNeedsEveryFabricToReachTheGoal) {
    EXPECT_EQ(findings_of("--search pcie=gen3x4,gen3x8,gen3x16,gen4x16,gen5x16 --reach gbps=100",
                          "perf write_bw --iters 100 --net ib,roce")[0]["value"],
              "gen3x16");
}

TEST(Search, SaysWhereTheRangeOrARefusalEndsIt) {
    const std::string command = "perf write_bw --iters 50";
    const Json beyond = findings_of("--search pcie.read_tags=1..8 --reach gbps=300", command, 1);
    EXPECT_TRUE(beyond[0]["value"].is_null());
    EXPECT_THAT(findings_of("--search pcie.read_tags=64..128 --reach gbps=1", command)[0]["text"],
                HasSubstr("Even"));
    EXPECT_THAT(
        findings_of("--search nic.transmit_buffer=1KiB..1MiB --reach gbps=1", command)[0]["text"],
        HasSubstr("17KiB reaches gbps >= 1, and 16KiB is refused"));
}

TEST(Search, RefusesWhatItCannotAnswer) {
    const auto refused = [](const char* options, const char* cause) {
        expect_refusal(fmt::format("sweep {} -- perf write_bw --iters 5", options), cause);
    };
    refused("--search pcie.read_tags=1..8", "needs both");
    refused("--search pcie.read_tags=8 --reach gbps=1", "neither");
    refused("--search pcie.read_tags=1..8 --reach speed=1", "speed");
    refused("--search pcie.read_tags=1..8 --reach latency_us=1", "gives no latency_us");
    refused("--search pcie.read_tags=1..8 --reach 'gbps<=1'", "is >=");
    refused("--search nic.cycle=1.5ns..4ns --reach gbps=1", "whole steps");
    refused("--search nic.nothing=1..8 --reach gbps=1", "nic.nothing");
}

}  // namespace
}  // namespace hcasim::test
