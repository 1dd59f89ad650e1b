// A large cluster runs a region at a time. --check needs all of it in order of time, so the two
// must agree.

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

void expect_same_in_order_of_time(const std::string& arguments) {
    SCOPED_TRACE(arguments);
    Json by_region = json_of(arguments + " --link-latency 1us");
    Json ordered = json_of(arguments + " --link-latency 1us --check");
    EXPECT_GT(by_region["host"]["events_in_windows"], 0);
    EXPECT_EQ(ordered["host"]["events_in_windows"], 0);
    for (const char* key : {"host", "config", "violations"}) {
        by_region.erase(key);
        ordered.erase(key);
    }
    EXPECT_EQ(Json::diff(by_region, ordered), Json::array());
}

TEST(Windows, FlowsUnderLossPausesAndAdaptiveRouting) {
    for (const std::string net : {"ib", "roce", "uet"}) {
        expect_same_in_order_of_time(
            "traffic permutation --hosts 128 --size 100KB --topology fat-tree:8 --loss 0.01 "
            "--routing adaptive --net " +
            net);
    }
    expect_same_in_order_of_time(
        "traffic incast --hosts 128 --size 200KB --net roce --cc none --switch-buffer 300KB");
}

TEST(Windows, CollectivesAndTheirCriticalPath) {
    expect_same_in_order_of_time("collective allreduce --ranks 128 --size 4MB --server h100");
    expect_same_in_order_of_time("collective broadcast --ranks 128 --size 2KB --iters 20");
    expect_same_in_order_of_time("collective reduce --ranks 128 --size 64 --iters 20 --net roce");
    expect_same_in_order_of_time(
        "collective allreduce --ranks 64 --size 100KB --transport tcp --net roce");
}

TEST(Windows, AShortCableBoundsThem) {
    expect_same_in_order_of_time(
        "traffic permutation --hosts 128 --size 100KB --topology fat-tree:8 "
        "--event 'set host3 latency=20ns'");
}

}  // namespace
}  // namespace hcasim::test
