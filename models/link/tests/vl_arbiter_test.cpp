#include "models/link/vl_arbiter.h"

#include <gtest/gtest.h>

#include "models/link/port_tables.h"

namespace hcasim::link {
namespace {

/// The VLs of the next packets, while these lanes always have one.
std::string turns(VlArbiter& arbiter, LaneMask ready, int count, std::uint32_t bytes) {
    std::string order;
    for (; count > 0; --count) {
        order += std::to_string(arbiter.choose(ready));
        arbiter.charge(bytes);
    }
    return order;
}

TEST(VlArbiter, AWeightIsBlocksOf64BytesAndAVlMayComeTwice) {
    VlArbiter arbiter({.low = {{0, 6}, {1, 2}, {2, 0}, {0, 2}, {3, 4}}}, true);
    EXPECT_EQ(arbiter.served(), 0b1011);
    EXPECT_EQ(turns(arbiter, 0b1111, 14, 128), "00010330001033");
}

TEST(VlArbiter, WeightsBelowAPacketHoldOnlyIfTheyAreExact) {
    const VlTables tables{.low = {{0, 30}, {1, 10}}};
    VlArbiter exact(tables, true);
    EXPECT_EQ(std::ranges::count(turns(exact, 0b11, 400, 4122), '0'), 300);
    VlArbiter rounded(tables, false);
    EXPECT_EQ(turns(rounded, 0b11, 6, 4122), "010101");
}

TEST(VlArbiter, AnIdleVlSavesNothingUp) {
    VlArbiter arbiter({.low = {{0, 2}, {1, 2}}}, true);
    EXPECT_EQ(turns(arbiter, 0b01, 8, 64), "00000000");
    EXPECT_EQ(turns(arbiter, 0b11, 8, 64), "11001100");
}

TEST(VlArbiter, TheHighLimitLetsOneLowPacketThrough) {
    const auto with_limit = [](std::uint8_t limit) {
        VlArbiter arbiter({{{1, 255}}, {{0, 255}}, limit}, true);
        return turns(arbiter, 0b11, 10, 2048);
    };
    EXPECT_EQ(with_limit(0), "1010101010");
    EXPECT_EQ(with_limit(2), "1111011110");
    EXPECT_EQ(with_limit(255), "1111111111");
}

TEST(VlArbiter, TheLimitHoldsNothingBackWhileTheLowTableIsIdle) {
    VlArbiter arbiter({{{1, 1}}, {{0, 1}}, 0}, true);
    EXPECT_EQ(turns(arbiter, 0b10, 4, 2048), "1111");
    EXPECT_EQ(turns(arbiter, 0b01, 2, 2048), "00");
}

TEST(PortTables, AQpGetsNoMoreOfAPartitionThanItsPortHas) {
    const PortTables port{.pkeys = {0x7FFF, 0x8001}};
    EXPECT_EQ(port.grant(0xFFFF), 0x7FFF);
    EXPECT_EQ(port.grant(0x8001), 0x8001);
    EXPECT_EQ(port.grant(0x0001), 0x0001);
    EXPECT_EQ(port.grant(0x8002), 0);
    EXPECT_EQ(PortTables{}.grant(0x8002), 0x8002);
}

}  // namespace
}  // namespace hcasim::link
