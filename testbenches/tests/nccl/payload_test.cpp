// Real bytes through each of NCCL's algorithms and protocols.

#include <fmt/format.h>

#include "models/base/random.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

/// The bytes of output that a collective gives all its ranks together.
std::uint64_t output_bytes(std::string_view collective, std::uint64_t ranks, std::uint64_t size) {
    const std::uint64_t in_blocks = (size + ranks - 1) / ranks * ranks;
    if (collective == "allgather" || collective == "alltoall") {
        return ranks * in_blocks;
    }
    if (collective == "reducescatter" || collective == "gather" || collective == "scatter") {
        return in_blocks;
    }
    return collective == "reduce" ? size : ranks * size;
}

/// Gives the algorithm that ran.
std::string expect_right(const std::string& collective, std::uint64_t ranks, std::uint64_t size,
                         const std::string& options) {
    const std::string line =
        fmt::format("collective {} --ranks {} --size {} --iters 2 --payload {}", collective, ranks,
                    size, options);
    const Json run = json_of(line);
    EXPECT_EQ(run["payload"]["mismatches"], 0) << line;
    EXPECT_EQ(run["payload"]["verified_bytes"], 2 * output_bytes(collective, ranks, size)) << line;
    return run["results"][0]["algorithm"];
}

TEST(NcclPayload, EachAlgorithmComputesTheRightBytes) {
    const std::string small_steps = "--channels 2 --nccl NCCL_BUFFSIZE=32768 --check ";
    const std::string sharp = "--nccl NCCL_COLLNET_ENABLE=1 --topology leaf-spine:3,2,4 ";
    const std::string three = "--set server.gpus=3 ";
    for (const std::uint64_t size : {5, 600'001}) {
        const auto run = [&](const char* collective, int ranks, const std::string& algorithm,
                             const std::string& options) {
            return expect_right(collective, ranks, size,
                                fmt::format("--server h100 --nccl NCCL_ALGO={} {}{}", algorithm,
                                            small_steps, options));
        };
        EXPECT_EQ(run("allreduce", 11, "Ring", three), "ring");
        EXPECT_EQ(run("allreduce", 11, "Tree", three), "tree");
        EXPECT_EQ(run("allreduce", 5, "NVLS", ""), "nvls");
        EXPECT_EQ(run("allgather", 5, "NVLS", ""), "nvls");
        EXPECT_EQ(run("reducescatter", 5, "NVLS", ""), "nvls");
        EXPECT_EQ(run("allreduce", 15, "NVLSTree", three), "nvls-tree");
        EXPECT_EQ(run("allreduce", 12, "NVLS", three + sharp), "nvls");
        EXPECT_EQ(run("allreduce", 11, "CollnetChain", three + sharp), "collnet-chain");
        EXPECT_EQ(run("allreduce", 11, "CollnetDirect", three + sharp), "collnet-direct");
        EXPECT_EQ(run("allgather", 11, "PAT", "--set server.gpus=1"), "pat");
        EXPECT_EQ(run("reducescatter", 11, "PAT", "--set server.gpus=1"), "pat");
    }
}

TEST(NcclPayload, RandomClustersAndVariablesComputeTheRightBytes) {
    Random random(22);
    const auto any_of = [&random](std::initializer_list<const char*> choices) {
        return std::string(
            choices.begin()[random.below(static_cast<std::uint32_t>(choices.size()))]);
    };
    for (int draw = 0; draw < 120; ++draw) {
        const std::string collective =
            any_of({"allreduce", "allreduce", "allgather", "reducescatter", "alltoall", "sendrecv",
                    "broadcast", "reduce", "gather", "scatter"});
        const std::uint64_t ranks = 2 + random.below(13);
        const std::uint64_t size = 1 + random.below(2U << random.below(19));
        std::string options;
        for (const std::string& option : {
                 any_of({"--server a100", "--server h100", "--server gb300"}),
                 any_of({"--set server.gpus=1", "--set server.gpus=3", "--set server.gpus=4",
                         "--set server.gpus=4 --set server.gpus_per_adapter=2", ""}),
                 any_of({"", "--net roce", "--net uet",
                         "--net roce --loss 0.01 --nccl NCCL_IB_TIMEOUT=8",
                         "--nccl NCCL_COLLNET_ENABLE=1"}),
                 any_of({"", "--nccl NCCL_PROTO=LL", "--nccl NCCL_PROTO=LL128",
                         "--nccl NCCL_PROTO=Simple"}),
                 any_of({"", "--qps 3", "--nccl NCCL_IB_QPS_PER_CONNECTION=2",
                         "--nccl NCCL_IB_USE_INLINE=1"}),
                 any_of({"", "--nccl NCCL_PXN_DISABLE=1", "--nccl NCCL_CROSS_NIC=0",
                         "--placement random"}),
                 any_of({"", "--nccl NCCL_BUFFSIZE=32768", "--channels 1", "--channels 5"}),
             }) {
            options += option + " ";
        }
        expect_right(collective, ranks, size, options);
    }
}

TEST(NcclPayload, MessagesFlowsAndGroupsShareARun) {
    const Json run = replay_text(
        "hcasim-graph 1\nranks 8\ngroup near size 4 stride 1\ngroup far size 2 stride 4\nrank all\n"
        "async send 3MB to +3\nasync recv 3MB from -3\nasync broadcast 100KB group near root 2\n"
        "async send 0 to +1\nrecv 0 from -1\nallreduce 1MB group far\nbarrier\n",
        "--server a100 --set server.gpus=4 --payload");
    EXPECT_EQ(run["library"], "nccl");
    EXPECT_EQ(run["notes"].size(), 0);
    EXPECT_EQ(run["payload"]["verified_bytes"], 8 * (3'000'000 + 100'000 + 1'000'000 + 4));
}

TEST(NcclPayload, MessagesThatNeedTagsGoThroughMpiBesideIt) {
    const Json run = replay_text(
        "hcasim-graph 1\nranks 2\nrank 0\nasync send 1MB to 1 tag 1\nasync send 2MB to 1 tag 2\n"
        "allreduce 1MB\nrank 1\nrecv 2MB from 0 tag 2\nrecv 1MB from any tag 1\nallreduce 1MB\n",
        "--server h100 --set server.gpus=1 --payload");
    EXPECT_THAT(run["notes"].dump(), testing::HasSubstr("went through the MPI library"));
    EXPECT_TRUE(run["collectives"][0].contains("protocol"));
    EXPECT_EQ(run["payload"]["verified_bytes"], 5'000'000);
}

}  // namespace
}  // namespace hcasim::test
