#include "traces/collective.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "traces/patterns.h"

namespace hcasim::traces {
namespace {

using Traffic = std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint64_t>>;

/// Checks that each member expects what the others send, and gives the total.
std::uint64_t total_bytes(Collective collective, std::uint32_t ranks, std::uint64_t bytes) {
    const Operation operation{.collective = collective, .group = {ranks, 1}, .bytes = bytes};
    Traffic sent;
    Traffic expected;
    std::uint64_t total = 0;
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
        const CollectiveSchedule schedule(operation, rank, 400);
        for (std::uint32_t step = 0; step < schedule.sends(); ++step) {
            const auto [peer, length] = schedule.send(step);
            sent[{rank, peer}].push_back(length);
            total += length;
            EXPECT_LE(length, schedule.longest_message());
            EXPECT_LE(schedule.receives_before(step), schedule.receives());
        }
        for (std::uint32_t step = 0; step < schedule.receives(); ++step) {
            expected[{schedule.receive(step).peer, rank}].push_back(schedule.receive(step).bytes);
        }
    }
    EXPECT_EQ(sent, expected);
    return total;
}

TEST(Collectives, MoveTheTextbookBytesAtAnySize) {
    for (const std::uint32_t ranks : {1, 2, 3, 7, 16}) {
        for (const std::uint64_t bytes : {0, 1, 5, 1001, 4096}) {
            for (std::size_t kind = 0; kind < collective_names().size(); ++kind) {
                const auto collective = static_cast<Collective>(kind);
                EXPECT_EQ(total_bytes(collective, ranks, bytes),
                          (collective == Collective::allreduce ? 2 : 1) * (ranks - 1) * bytes)
                    << collective_names()[kind] << " of " << bytes << " over " << ranks;
            }
        }
    }
}

TEST(Collectives, BroadcastStartsAndReduceEndsAtTheFirstMember) {
    Operation operation{.collective = Collective::broadcast, .group = {4, 1}, .bytes = 1000};
    EXPECT_EQ(CollectiveSchedule(operation, 0, 400).receives(), 0);
    EXPECT_EQ(CollectiveSchedule(operation, 2, 400).receives_before(1), 2);
    operation.collective = Collective::reduce;
    EXPECT_EQ(CollectiveSchedule(operation, 0, 400).sends(), 0);
    EXPECT_EQ(CollectiveSchedule(operation, 0, 400).receives(), 3);
}

TEST(Patterns, APermutationHasNoFixedPointAndFollowsItsSeed) {
    std::set<std::uint32_t> first_destinations;
    for (std::uint64_t seed = 0; seed < 50; ++seed) {
        const Graph graph = permutation(5, Bytes{1}, seed);
        std::set<std::uint32_t> destinations;
        for (const Flow& flow : graph.flows) {
            EXPECT_NE(flow.source, flow.destination);
            destinations.insert(flow.destination);
        }
        EXPECT_EQ(destinations.size(), 5);
        first_destinations.insert(graph.flows[0].destination);
    }
    EXPECT_EQ(first_destinations.size(), 4);
}

TEST(Patterns, PoissonStartsHaveTheMeanGap) {
    const Graph graph = poisson(2, SizeDistribution(Bytes{1}), 10'000, Time::us(1), 1);
    EXPECT_NEAR(graph.flows.back().start.in_us(), 10'000, 400);
}

}  // namespace
}  // namespace hcasim::traces
