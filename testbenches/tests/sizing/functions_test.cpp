// SR-IOV: what functions share, and what they cannot do to each other.

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

TEST(Functions, WithSharesASmallWriteHardlyNoticesABusyNeighbour) {
    for (const char* test : {"write_lat", "write_lat --inline 0", "read_lat"}) {
        const std::string alone = fmt::format("perf {} --iters 20", test);
        const std::string beside = alone + " --neighbour-qps 8192 --set nic.function_shares=1,1";
        for (const char* size : {"8", "4KiB"}) {
            const Json row = json_of(beside + " --neighbour-size " + size)["results"][0];
            EXPECT_LT(row["max_us"], 2 * figure(alone, "latency_us")) << test << " " << size;
            EXPECT_GT(row["neighbour_gbps"], 1) << test << " " << size;
        }
    }
}

TEST(Functions, WithoutSharesItWaitsForEachBusyQp) {
    // 8,192 turns of 4 KiB take 690 us at 400G, and only one way of the round trip has them.
    EXPECT_NEAR(figure("perf write_lat --iters 5 --neighbour-qps 8192" + kBareLink, "latency_us"),
                345, 10);
}

TEST(Functions, ShareTheLinkByTheirWeightsAndNotByTheirQps) {
    for (const char* adapter : {"", " --rate 200G --set nic.ports=2", " --net roce"}) {
        const Json row = json_of(fmt::format(
            "perf write_bw --iters 1000 --neighbour-qps 64 --set nic.function_shares=3,1{}",
            adapter))["results"][0];
        const double total = row["gbps"].get<double>() + row["neighbour_gbps"].get<double>();
        EXPECT_NEAR(total, 390, 8) << adapter;
        EXPECT_NEAR(row["gbps"].get<double>() / total, 0.75, 0.02) << adapter;
    }
    // One that is idle leaves its share to the others.
    EXPECT_NEAR(
        figure("perf write_bw --iters 500 --set nic.functions=4 --set nic.function_shares=1",
               "gbps"),
        figure("perf write_bw --iters 500", "gbps"), 1);
}

TEST(Functions, ARateLimitHoldsForAllOfAFunctionsQpsTogether) {
    // 4,096 bytes come with 26 of headers, and the first of a write with 16 more.
    const Json row =
        json_of("perf write_bw --iters 2000 --neighbour-qps 64 --set nic.function_rates=auto,20G")
            ["results"][0];
    EXPECT_NEAR(row["neighbour_gbps"], 20 * 4096 / 4138.0, 0.2);
    EXPECT_GT(row["gbps"], 365);
    EXPECT_NEAR(figure("perf read_bw --qps 4 --iters 300 --on 1:nic.function_rates=50G", "gbps"),
                50 * 4096 / 4122.0, 0.5);
}

TEST(Functions, EachKeepsItsPartOfTheQpCache) {
    const auto mpps = [](const std::string& more) {
        return figure(
            "perf write_bw --size 8 --cores 16 --qps 1024 --iters 40 --set nic.functions=2" + more,
            "mpps");
    };
    // Of 2,048 contexts, three quarters hold the 1,024 QPs and one quarter does not.
    EXPECT_NEAR(mpps(" --set nic.function_shares=3,1") / mpps(""), 1, 0.02);
    EXPECT_LT(mpps(" --set nic.function_shares=1,3"), 0.5 * mpps(""));
}

Json run_script(const std::string& script, const std::string& options = "") {
    const ScratchFolder folder;
    return json_of(
        fmt::format("verbs {} --set nic.functions=3 {}", folder.write("script", script), options));
}

constexpr const char* kTwoTenants = R"(
mr a_near function=1
mr a_far host=1 function=1
qp a_client function=1
qp a_server host=1 function=1
connect a_client a_server
mr b_near function=2
mr b_far host=1 function=2
qp b_client function=2
qp b_server host=1 function=2
connect b_client b_server
fill a_near pattern=1
fill b_near pattern=2
)";

TEST(Functions, HaveTheSameAddressesInMemoriesOfTheirOwn) {
    for (const char* options : {"", "--set nic.function_shares=1"}) {
        const Json run = run_script(std::string(kTwoTenants) + R"(
write a_client a_near remote=a_far
recv b_server b_far
send b_client b_near
expect write a_client
expect send b_client
expect recv b_server
expect memory a_far pattern=1
expect memory b_far pattern=2
fill b_near pattern=3
read b_client b_near remote=b_far
expect read b_client
expect memory b_near pattern=2
fadd a_client a_near:8 remote=a_far add=1
expect fadd a_client
expect memory b_far pattern=2
)",
                                    options);
        EXPECT_EQ(run["counters"]["tx_data_packets"], 4);
    }
}

TEST(Functions, CannotUseEachOthersKeys) {
    const Json run = run_script(std::string(kTwoTenants) + R"(
write a_client a_near remote=b_far
expect write a_client status=REM_ACCESS_ERR
expect event a_server QP_ACCESS_ERR
write b_client a_near remote=b_far
expect write b_client status=LOC_PROT_ERR
expect nothing b_server
)");
    EXPECT_EQ(run["counters"]["rx_data_bytes"], 0);
}

TEST(Functions, CannotBuildOnEachOthersObjectsOrBeyondTheirQuotas) {
    const Json run =
        run_script(R"(
pd theirs function=1
cq their_cq function=1
mr stolen function=2 pd=theirs
expect refused reason=NO_SUCH_OBJECT
qp spy function=2 cq=their_cq
expect refused reason=NO_SUCH_OBJECT
qp first function=1
qp second function=1
expect refused reason=NO_RESOURCES
qp other function=2
destroy first
qp third function=1
mr none function=1
expect refused reason=NO_RESOURCES
)",
                   "--set nic.function_qps=auto,1 --set nic.function_regions=auto,0,auto");
    EXPECT_EQ(run["status"], "ok");
}

TEST(Functions, AResetOfOneCostsAnotherNoByte) {
    const Json run = run_script(std::string(kTwoTenants) + R"(
write b_client b_near remote=b_far count=100
reset function=1
reset host=1 function=1
expect write b_client count=100
expect memory b_far pattern=2
qp again function=1
connect again
expect state b_client RTS
)");
    EXPECT_EQ(run["counters"]["rx_data_bytes"], 100 * 4096);
}

TEST(Functions, SettingsThatDoNotFitAreRefused) {
    expect_refusal("perf write_bw --set nic.functions=2 --set nic.function_shares=1,2,3",
                   "it has 3 values");
    expect_refusal("perf write_bw --set nic.functions=2 --set nic.function_rates=1G,fast",
                   "nic.function_rates");
    expect_refusal(
        "perf write_bw --set nic.functions=32 --set nic.ports=2 --set nic.function_shares=1",
        "at most 21");
    const ScratchFolder folder;
    expect_refusal("verbs " + folder.write("script", "qp q function=1\n"),
                   "there is no function 1");
}

}  // namespace
}  // namespace hcasim::test
