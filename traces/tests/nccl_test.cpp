// NCCL's planning, against its own documentation, its logs, and sums worked out by hand.

#include <gmock/gmock.h>

#include <numeric>

#include "traces/libraries/nccl/checker.h"
#include "traces/libraries/nccl/order.h"
#include "traces/player/nccl/strand.h"
#include "traces/tests/load_text.h"

namespace hcasim::traces::nccl {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t kMib = 1 << 20;

System system_of(Generation generation, std::uint32_t gpus, const std::string& variables = "") {
    System system{.gpus_per_server = gpus, .has_nvls = generation != Generation::ampere};
    system.options.generation = generation;
    system.options.variables = Variables::parse(variables);
    system.scale_up_gbs = std::array{300, 450, 900}[static_cast<std::size_t>(generation)];
    system.adapter_gbs = generation == Generation::ampere ? 25 : 50;
    return system;
}

/// Ranks that are packed on hosts from 0.
struct Packed {
    Packed(System own_system, std::uint32_t ranks) : system(std::move(own_system)), hosts(ranks) {
        std::iota(hosts.begin(), hosts.end(), 0U);
        members.ranks = hosts;
        for (const std::uint32_t rank : hosts) {
            members.places.emplace_back(rank, rank);
        }
        layout.emplace(system, members, hosts, 0);
    }

    System system;
    std::vector<std::uint32_t> hosts;
    Communicator members;
    std::optional<Layout> layout;
};

std::vector<int> parents_in(std::uint32_t nodes, bool in_second_tree) {
    std::vector<int> parents;
    for (std::uint32_t node = 0; node < nodes; ++node) {
        const std::optional<std::uint32_t> parent =
            TreeLinks::of(node, nodes, in_second_tree).parent;
        parents.push_back(parent ? static_cast<int>(*parent) : -1);
    }
    return parents;
}

TEST(NcclTrees, AreThoseThatItsSourceDraws) {
    EXPECT_THAT(parents_in(12, false), ElementsAre(-1, 2, 4, 2, 8, 6, 4, 6, 0, 10, 8, 10));
    EXPECT_THAT(parents_in(12, true), ElementsAre(1, 3, 1, 11, 5, 7, 5, 3, 9, 7, 9, -1));
    EXPECT_THAT(parents_in(13, true), ElementsAre(9, -1, 3, 5, 3, 9, 7, 5, 7, 1, 11, 0, 11));
}

TEST(NcclTrees, EachChildIsOnTheSideThatItsParentHasItOn) {
    for (std::uint32_t nodes = 1; nodes <= 70; ++nodes) {
        for (const bool is_second : {false, true}) {
            std::uint32_t children = 0;
            for (std::uint32_t node = 0; node < nodes; ++node) {
                const TreeLinks links = TreeLinks::of(node, nodes, is_second);
                children += (links.children[0] ? 1 : 0) + (links.children[1] ? 1 : 0);
                if (links.parent) {
                    EXPECT_EQ(TreeLinks::of(*links.parent, nodes, is_second).children[links.side],
                              node);
                }
            }
            EXPECT_EQ(children, nodes - 1);
        }
    }
}

TEST(NcclSearch, FindsTheChannelsThatLogsShow) {
    const auto channels = [](Generation generation, std::uint32_t gpus, std::uint32_t ranks) {
        return Packed(system_of(generation, gpus), ranks).layout->search.channels;
    };
    EXPECT_EQ(channels(Generation::ampere, 8, 8), 24);
    EXPECT_EQ(channels(Generation::hopper, 8, 8), 24);
    EXPECT_EQ(channels(Generation::blackwell, 8, 8), 32);
    EXPECT_EQ(channels(Generation::ampere, 8, 16), 16);
    EXPECT_EQ(channels(Generation::hopper, 8, 80), 16);
    EXPECT_EQ(channels(Generation::hopper, 1, 10), 4);
}

TEST(NcclSearch, APeerGetsFewerChannelsAsTheClusterGrows) {
    const auto channels = [](std::uint32_t nodes, const std::string& variables = "") {
        return Packed(system_of(Generation::blackwell, 8, variables), 8 * nodes)
            .layout->search.p2p_channels_per_peer;
    };
    EXPECT_EQ(channels(2), 4);
    EXPECT_EQ(channels(8), 2);
    EXPECT_EQ(channels(64), 1);
    EXPECT_EQ(channels(64, "NCCL_NCHANNELS_PER_NET_PEER=3"), 4);
}

TEST(NcclLayout, PeersAreTakenAtTriangularDistances) {
    const Packed cluster(system_of(Generation::hopper, 1), 16);
    std::vector<std::uint32_t> peers(16);
    for (std::uint32_t peer = 0; peer < 16; ++peer) {
        peers[cluster.layout->round_of(0, peer)] = peer;
    }
    EXPECT_THAT(peers, ElementsAre(0, 1, 3, 6, 10, 15, 5, 12, 4, 13, 7, 2, 14, 11, 9, 8));
}

TEST(NcclLayout, ARingLeavesAndEntersEachServerOnOneRail) {
    const Packed cluster(system_of(Generation::hopper, 8), 32);
    std::vector<std::uint32_t> crossings(8);
    for (std::uint32_t channel = 0; channel < 16; ++channel) {
        for (std::uint32_t position = 0; position < 32; ++position) {
            const std::uint32_t rank = cluster.layout->ring_rank_at(channel, position);
            const std::uint32_t next = cluster.layout->ring_rank_at(channel, position + 1);
            EXPECT_EQ(cluster.layout->ring_position_of(channel, rank), position);
            if (rank / 8 != next / 8) {
                EXPECT_EQ(rank % 8, next % 8);
                ++crossings[rank % 8];
            }
        }
    }
    EXPECT_THAT(crossings, testing::Each(2 * 4));
}

std::string choice_for(const Packed& cluster, Collective collective, std::uint64_t bytes) {
    const Choice choice = Plan(*cluster.layout, collective, 0, bytes).choice();
    return std::string(name_of(choice.algorithm)) + " " + std::string(name_of(choice.protocol));
}

TEST(NcclTuner, ChangesProtocolWhereItsFormulaSays) {
    // On 8 A100s, LL takes 15 us + S / 50.1 GB/s, LL128 40.6 + S / 126.2, and Simple 56 + S /
    // 137.1. The lines cross at 2.13 MB and 24.3 MB.
    const Packed server(system_of(Generation::ampere, 8, "NCCL_ALGO=Ring"), 8);
    EXPECT_EQ(choice_for(server, Collective::allreduce, 2'100'000), "ring LL");
    EXPECT_EQ(choice_for(server, Collective::allreduce, 2'160'000), "ring LL128");
    EXPECT_EQ(choice_for(server, Collective::allreduce, 24'000'000), "ring LL128");
    EXPECT_EQ(choice_for(server, Collective::allreduce, 24'600'000), "ring Simple");
}

TEST(NcclTuner, TakesEachAlgorithmOnlyWhereItExists) {
    const auto choice = [](Generation generation, std::uint32_t gpus, std::uint32_t ranks,
                           Collective collective, std::uint64_t bytes) {
        return choice_for(Packed(system_of(generation, gpus), ranks), collective, bytes);
    };
    using enum Generation;
    EXPECT_EQ(choice(hopper, 8, 8, Collective::allreduce, 1024 * kMib), "nvls Simple");
    EXPECT_EQ(choice(hopper, 8, 4, Collective::allreduce, 1024 * kMib), "ring Simple");
    EXPECT_EQ(choice(ampere, 8, 8, Collective::allreduce, 1024 * kMib), "ring Simple");
    EXPECT_EQ(choice(hopper, 8, 16, Collective::allreduce, 1024 * kMib), "nvls-tree Simple");
    EXPECT_EQ(choice(hopper, 8, 1024, Collective::allreduce, 8), "tree LL");
    EXPECT_EQ(choice(hopper, 1, 64, Collective::allgather, 8 * kMib), "pat Simple");
    EXPECT_EQ(choice(hopper, 2, 64, Collective::allgather, 1024 * kMib), "ring Simple");
}

TEST(NcclVariables, AListMayExcludeOrNameACollective) {
    const Allowed allowed = Variables::parse("NCCL_ALGO=^tree,NVLS;allreduce:Tree").algorithms;
    EXPECT_TRUE(allowed.allows(Collective::allgather, Algorithm::ring));
    EXPECT_FALSE(allowed.allows(Collective::allgather, Algorithm::nvls));
    EXPECT_TRUE(allowed.allows(Collective::allreduce, Algorithm::tree));
    EXPECT_FALSE(allowed.allows(Collective::allreduce, Algorithm::ring));
}

TEST(NcclSlices, AShortChunkIsHalvedButNotBelow32KiB) {
    const Format format{Protocol::simple, kMib, 2, 4};
    const auto slices = [&format](std::uint32_t bytes) {
        const Step step{.extent = {0, bytes}};
        return std::pair(format.slice_of(step, 0).extent.bytes,
                         format.slice_of(step, 1).extent.bytes);
    };
    EXPECT_THAT(slices(2 * kMib), testing::Pair(kMib, kMib));
    EXPECT_THAT(slices(128 << 10), testing::Pair(64 << 10, 64 << 10));
    EXPECT_THAT(slices(40 << 10), testing::Pair(32 << 10, 8 << 10));
    EXPECT_THAT(slices(100), testing::Pair(100, 0));
}

TEST(NcclChecker, SeesAWrongByteAMissingPieceAndARepeatedOne) {
    const Packed server(system_of(Generation::hopper, 8), 4);
    const Plan plan(*server.layout, Collective::allreduce, 0, 64);
    std::vector<std::byte> sum(64);
    for (const std::uint32_t rank : server.hosts) {
        std::vector<std::byte> input(64);
        Checker(plan, rank, 7).read_input(0, input);
        for (std::size_t index = 0; index < sum.size(); ++index) {
            sum[index] = static_cast<std::byte>(std::to_integer<int>(sum[index]) +
                                                std::to_integer<int>(input[index]));
        }
    }
    const auto is_right = [&](std::initializer_list<std::size_t> halves) {
        Checker checker(plan, 1, 7);
        for (const std::size_t half : halves) {
            checker.write_output(32 * half, std::span(sum).subspan(32 * half, 32), 0);
        }
        return checker.is_right();
    };
    EXPECT_TRUE(is_right({1, 0}));
    EXPECT_FALSE(is_right({0}));
    EXPECT_FALSE(is_right({0, 0}));
    sum[40] ^= std::byte{1};
    EXPECT_FALSE(is_right({0, 1}));
}

TEST(NcclOrder, PairsMessagesOnlyIfNoTagOrWildcardIsNeeded) {
    const auto pairs = [](const std::string& receives) {
        const Graph graph = load_text(
            "hcasim-graph 1\nranks 2\nrank 0\nsend 8 to 1 tag 1\nsend 8 to 1 tag 2\nrank 1\n" +
            receives);
        return Order(graph, 0).pairs_messages();
    };
    EXPECT_TRUE(pairs("recv 8 from 0 tag 1\nrecv 8 from 0 tag 2\n"));
    EXPECT_FALSE(pairs("recv 8 from 0 tag 2\nrecv 8 from 0 tag 1\n"));
    EXPECT_FALSE(pairs("recv 8 from any tag 1\nrecv 8 from 0 tag 2\n"));
    EXPECT_FALSE(pairs("recv 8 from 0 tag 1\n"));
}

TEST(NcclStrand, ALongRingStillReceivesAllThatItSends) {
    constexpr std::uint32_t kRingSteps = 63;
    for (std::uint64_t every = 5; every < 140; ++every) {
        Strand strand({.loops = 6, .steps = kRingSteps, .is_ring = true}, false);
        int unreceived = 0;
        std::uint64_t taken = 0;
        for (std::uint64_t position = 0; position < 6 * kRingSteps;
             position = strand.advance(position)) {
            unreceived += (position % kRingSteps == 0 ? 1 : 0) -
                          (position % kRingSteps == kRingSteps - 1 ? 1 : 0);
            if (++taken % 7 == 0) {
                strand.cut(every);
            }
        }
        EXPECT_EQ(unreceived, 0) << every;
        EXPECT_LT(taken, 5 * kRingSteps) << every;
    }
}

}  // namespace
}  // namespace hcasim::traces::nccl
