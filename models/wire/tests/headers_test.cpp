#include <gtest/gtest.h>

#include "models/wire/framing.h"
#include "models/wire/telemetry.h"

namespace hcasim::wire {
namespace {

TEST(Psn, WrapsAt24Bits) {
    EXPECT_EQ((Psn{0xFFFFFE} + 3).value(), 1);
    EXPECT_EQ((Psn{0} - 1).value(), 0xFFFFFF);
    EXPECT_EQ(Psn{1}.since(Psn{0xFFFFFE}), 3);
    EXPECT_TRUE(Psn{0xFFFFFF}.precedes(Psn{0}));
    EXPECT_FALSE(Psn{5}.precedes(Psn{5}));
    // Duplicates take up the 2^23 PSNs behind the expected one.
    EXPECT_TRUE(Psn{0}.precedes(Psn{0x800000}));
    EXPECT_FALSE(Psn{0}.precedes(Psn{0x800001}));
}

TEST(Framing, OverheadsAreThoseThatRealLinksShow) {
    const Framing roce{Network::roce_v2};
    EXPECT_EQ(roce.frame_bytes(Opcode::write_middle, 4096) + roce.gap_bytes(), 4096 + 82);
    EXPECT_EQ(roce.frame_bytes(Opcode::acknowledge, 0), 66);
    EXPECT_EQ(roce.frame_bytes(Opcode::send_only, 0), 64);
    EXPECT_EQ(Framing{}.frame_bytes(Opcode::write_middle, 4096), 4096 + 26);
    EXPECT_EQ(Framing{}.frame_bytes(Opcode::write_only, 1), 26 + 16 + 4);
    EXPECT_EQ(Framing{Network::roce_v1}.frame_bytes(Opcode::send_only, 8),
              14 + 40 + 12 + 8 + 4 + 4);
}

TEST(Opcodes, EachServiceHasOnlyItsOwn) {
    EXPECT_EQ(to_string(Opcode{0x29}), "UC_WRITE_LAST_IMM");
    EXPECT_EQ(to_string(Opcode{0x2C}), "0x2C");
    EXPECT_EQ(to_string(Opcode{0x6A}), "0x6A");
    EXPECT_EQ(info(Opcode{0x65}).header_bytes, 12 + 8 + 4);
    EXPECT_EQ(info(Opcode::compare_swap).header_bytes, 12 + 28);
    EXPECT_EQ(info(Opcode::atomic_acknowledge).header_bytes, 12 + 4 + 8);
}

TEST(Syndrome, RnrTimerTable) {
    const auto delay_us = [](std::uint8_t code) {
        return Syndrome::rnr_nak(code).rnr_delay().in_us();
    };
    EXPECT_EQ(delay_us(0), 655'360);
    EXPECT_EQ(delay_us(1), 10);
    EXPECT_EQ(delay_us(5), 60);
    EXPECT_EQ(delay_us(12), 640);
    EXPECT_EQ(delay_us(21), 15'360);
    EXPECT_EQ(delay_us(31), 491'520);
}

TEST(Syndrome, CreditCountsRoundDown) {
    EXPECT_EQ(Syndrome::ack(0).bits(), 0);
    EXPECT_EQ(Syndrome::ack(5).credits(), 4);
    EXPECT_EQ(Syndrome::ack(24).bits(), 9);
    EXPECT_EQ(Syndrome::ack(1'000'000).credits(), 32768);
    EXPECT_EQ(Syndrome::ack(std::nullopt).bits(), 0x1F);
    EXPECT_EQ(Syndrome{0x1F}.credits(), std::nullopt);
    EXPECT_EQ(Syndrome::nak(NakCode::remote_access_error).bits(), 0x62);
}

TEST(Pkeys, TwoLimitedMembersDoNotMatch) {
    EXPECT_TRUE(pkeys_match(0xFFFF, 0x7FFF));
    EXPECT_FALSE(pkeys_match(0x7FFF, 0x7FFF));
    EXPECT_FALSE(pkeys_match(0x8001, 0x8002));
    EXPECT_FALSE(pkeys_match(0x8000, 0x8000));
}

TEST(Hops, ACopyIsItsOwnAndAnEmptyOneReplacesIt) {
    Hops first;
    first.push_back({.queued_bytes = 7});
    Hops second = first;
    first.begin()->queued_bytes = 8;
    ASSERT_EQ(second.size(), 1);
    EXPECT_EQ(second.begin()->queued_bytes, 7);
    const Hops none;
    second = none;
    EXPECT_EQ(second.begin(), second.end());
}

}  // namespace
}  // namespace hcasim::wire
