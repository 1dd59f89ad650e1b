#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

constexpr const char* kFourHosts =
    "collective allreduce --ranks 4 --size 1MB --topology star:4 --set link.cable_metres=2 ";
constexpr const char* kPriceFile =
    "price.copper = 1\n[ib]\nprice.switch = 1000\nprice.adapter = 100\npower.adapter = 35\n"
    "[roce]\nprice.switch = 500\n";

TEST(Prices, EachFabricHasItsOwn) {
    const ScratchFolder folder;
    const std::string line =
        fmt::format("{}--prices {} ", kFourHosts, folder.write("prices.toml", kPriceFile));
    const Json runs = json_of(line + "--net ib,roce")["runs"];
    EXPECT_EQ(runs[0]["inventory"]["cost"], 1000 + 4 * 100 + 4);
    EXPECT_EQ(runs[0]["inventory"]["power_by_part_w"]["adapters"], 4 * 35);
    EXPECT_EQ(runs[1]["inventory"]["cost"], 500 + 4);
    EXPECT_EQ(runs[1]["inventory"]["power_by_part_w"]["adapters"], 4 * 25);
    EXPECT_TRUE(runs[0]["notes"].empty());
    EXPECT_THAT(runs[1]["notes"].dump(), testing::HasSubstr("no price: price.adapter"));
    EXPECT_EQ(json_of(line + "--set price.switch=2000")["inventory"]["cost"], 2404);
}

TEST(Prices, ASweepHasThemBesideTheTime) {
    const ScratchFolder folder;
    const Outcome sweep = hcasim(fmt::format("sweep --vary net=ib,roce --csv - -- {}--prices {}",
                                             kFourHosts, folder.write("prices.toml", kPriceFile)));
    EXPECT_THAT(sweep.out,
                testing::ContainsRegex(",power_w,cost,.*\nib,ok,.*,1404,,\nroce,ok,.*,504,,\n"));
}

TEST(Prices, NoneIsShippedAndOtherKeysAreRefused) {
    const Json run = json_of(
        fmt::format("{}--prices {}/traces/examples/prices.toml", kFourHosts, HCASIM_SOURCE_DIR));
    EXPECT_FALSE(run["inventory"].contains("cost"));
    const ScratchFolder folder;
    expect_refusal(fmt::format("{}--prices {}", kFourHosts,
                               folder.write("a.toml", "[rocee]\nprice.switch = 1")),
                   "a.toml:2: 'rocee.price.switch' is no price");
    expect_refusal(
        fmt::format("{}--prices {}", kFourHosts, folder.write("b.toml", "[ib]\nprice.swich = 1")),
        "did you mean");
}

TEST(Goodput, ALinkThatIsSlowHalfTheTimeKeepsTheMeanOfItsRates) {
    const Json run = json_of(
        "traffic incast --hosts 2 --size 200MB --event 'set host0 rate=100G every=200us "
        "for=100us'");
    EXPECT_NEAR(run["goodput"]["share"], (1 + 0.25) / 2, 0.02);
    EXPECT_NEAR(run["goodput"]["failures"], time_ns(run) / 200e3, 1);
}

TEST(Goodput, FailuresAreDrawnFromTheSeed) {
    const std::string line =
        "traffic incast --hosts 3 --size 100MB --event 'set cables rate=200G mtbf=20us for=5us' ";
    const Json run = json_of(line);
    const double expected = time_ns(run) / 20e3;
    EXPECT_NEAR(run["goodput"]["failures"], expected, 3 * std::sqrt(expected));
    EXPECT_LT(run["goodput"]["share"], 0.99);
    EXPECT_EQ(json_of(line)["fabric"]["events"], run["fabric"]["events"]);
    EXPECT_NE(json_of(line + "--seed 2")["fabric"]["events"], run["fabric"]["events"]);
}

TEST(Goodput, AFlapRepeatsAsOftenAsItIsCounted) {
    const Json run = json_of(
        "traffic permutation --hosts 4 --size 100MB --net roce --topology leaf-spine:4,2,1 --set "
        "transport.timeout=8 "
        "--event 'down leaf0 spine0 at=100us for=50us every=500us count=3'");
    EXPECT_EQ(run["goodput"]["failures"], 3);
    EXPECT_EQ(run["fabric"]["events"][4]["time_ns"], 1'100'000);
    EXPECT_EQ(run["fabric"]["events"][5]["time_ns"], 1'150'000);
}

TEST(Goodput, ARuleThatCannotRecurIsRefused) {
    const std::string line = "perf write_bw --topology star:2 --event ";
    expect_refusal(line + "'down host0 every=1ms'", "every needs a for");
    expect_refusal(line + "'down host0 every=1ms for=2ms'", "ends before the next time");
    expect_refusal(line + "'down host0 at=1ms count=2'", "count goes with");
    expect_refusal(line + "'down uplinks mtbf=1ms'", "no cable joins two switches");
}

}  // namespace
}  // namespace hcasim::test
