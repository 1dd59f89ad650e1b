#include "models/link/fec.h"

#include <gtest/gtest.h>

namespace hcasim::link {
namespace {

TEST(LinkSpeed, IsTheLanesTimesTheirRateAfterCoding) {
    EXPECT_EQ(parse_rate("1xSDR"), Rate::gbps(2));
    EXPECT_EQ(parse_rate("12X QDR"), Rate::gbps(96));
    EXPECT_EQ(parse_rate("2xHDR"), Rate::gbps(100));
    EXPECT_EQ(parse_rate("8xxdr"), Rate::gbps(1600));
    // 14.0625 Gb/s a lane, with 64b/66b.
    EXPECT_NEAR(static_cast<double>(parse_rate("12xFDR").bits_per_second()), 163.636e9, 1e6);
}

TEST(Fec, FollowsTheRateOfOneLane) {
    EXPECT_EQ(fec_for(Fec::automatic, parse_rate("FDR"), 4), Fec::none);
    EXPECT_EQ(fec_for(Fec::automatic, Rate::gbps(100), 4), Fec::rs528);
    EXPECT_EQ(fec_for(Fec::automatic, Rate::gbps(100), 2), Fec::rs544);
    EXPECT_EQ(fec_for(Fec::rs271, Rate::gbps(100), 2), Fec::rs271);
}

TEST(Fec, TakesACodewordAndItsDecoding) {
    // 5,140 bits at 10 ps, and 15 symbols at 4 ns.
    EXPECT_EQ(fec_latency(Fec::rs544, Rate::gbps(100), Time::ns(4)), Time::ps(111'400));
    EXPECT_EQ(fec_latency(Fec::none, Rate::gbps(100), Time::ns(4)), Time{});
}

TEST(Fec, WithoutItAnyWrongBitRuinsAPacket) {
    EXPECT_NEAR(error_rate(Fec::none, 1e-5).chance_for(1000), 1 - std::pow(1 - 1e-5, 8000), 1e-9);
    EXPECT_NEAR(error_rate(Fec::none, 0, 0.25).chance_for(1000), 0.25, 1e-9);
    EXPECT_FALSE(error_rate(Fec::rs544, 0).any());
}

TEST(Fec, LeavesOnlyTheCodewordsWithTooManyWrongSymbols) {
    // The binomial tails, summed in exact fractions.
    EXPECT_NEAR(error_rate(Fec::rs544, 1e-3).per_packet / 1.5303e-04, 1, 1e-3);
    EXPECT_NEAR(error_rate(Fec::rs528, 1e-5).per_packet / 1.3558e-15, 1, 1e-3);
}

}  // namespace
}  // namespace hcasim::link
