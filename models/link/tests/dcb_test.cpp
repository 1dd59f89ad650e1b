#include <gtest/gtest.h>

#include <map>

#include "models/base/error.h"
#include "models/base/parameters.h"
#include "models/link/ets_arbiter.h"
#include "models/link/parameters.h"

namespace hcasim::link {
namespace {

/// Bytes by priority, when each always has a frame of its own length waiting.
std::array<double, kPriorities> shares(const EtsTable& table,
                                       const std::map<int, std::uint32_t>& frames) {
    LaneMask ready = 0;
    for (const auto& [priority, bytes] : frames) {
        ready |= lane_bit(priority);
    }
    EtsArbiter arbiter(table);
    std::array<double, kPriorities> sent{};
    double total = 0;
    for (int count = 0; count < 100'000; ++count) {
        const std::uint8_t priority = arbiter.choose(ready);
        arbiter.charge(priority, frames.at(priority));
        sent.at(priority) += frames.at(priority);
        total += frames.at(priority);
    }
    for (double& bytes : sent) {
        bytes /= total;
    }
    return sent;
}

TEST(Ets, WeightsShareBytesWhateverTheFramesLengths) {
    const auto sent = shares({.weights = {30, 0, 0, 70}}, {{0, 100}, {1, 1000}, {3, 4200}});
    EXPECT_NEAR(sent[0], 0.3, 0.001);
    EXPECT_EQ(sent[1], 0);
    EXPECT_NEAR(sent[3], 0.7, 0.001);
}

TEST(Ets, PrioritiesOfOneQueueSplitItsShare) {
    const auto sent =
        shares({.queues = {0, 0, 1}, .weights = {50, 50}}, {{0, 900}, {1, 900}, {2, 900}});
    EXPECT_NEAR(sent[0], 0.25, 0.001);
    EXPECT_NEAR(sent[2], 0.5, 0.001);
}

TEST(Ets, TheHighestStrictQueueTakesAll) {
    const EtsTable table{.weights = {100}, .strict = lane_bit(2) | lane_bit(6)};
    EXPECT_EQ(shares(table, {{0, 64}, {2, 64}, {6, 64}, {7, 64}})[6], 1);
    EXPECT_EQ(shares(table, {{0, 64}, {2, 64}})[2], 1);
}

TEST(Dcb, APriorityFollowsWhatIsTrusted) {
    Parameters link{.framing = {wire::Network::roce_v2}};
    ParameterTable table;
    link.declare(table);
    EXPECT_EQ(link.priority_of({26, 5}), 3);
    table.set("dcb.dscp_map", "26:4");
    EXPECT_EQ(link.priority_of({26, 5}), 4);
    EXPECT_EQ(link.priority_of({27, 5}), 3);
    table.set("dcb.trust", "pcp");
    EXPECT_EQ(link.priority_of({26, 5}), 0);
    table.set("link.vlan", "7");
    EXPECT_EQ(link.priority_of({26, 5}), 5);
    EXPECT_THROW(table.set("dcb.dscp_map", "64:1"), InputError);
    EXPECT_THROW(table.set("dcb.pfc", "3,8"), InputError);
}

TEST(Dcb, APortTakesTheStandardsQuantaToObey) {
    EXPECT_EQ(Dcb{}.response_time(Rate::gbps(100)), Time::ps(394 * 5120));
    EXPECT_EQ(Dcb{}.response_time(Rate::gbps(400)), Time::ps(905 * 1280));
    EXPECT_EQ(Dcb{}.response_time(Rate::gbps(1600)), Time::ps(905 * 640));
}

}  // namespace
}  // namespace hcasim::link
