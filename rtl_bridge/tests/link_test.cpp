#include "rtl_bridge/blocks/link_block.h"
#include "rtl_bridge/tests/bench.h"

namespace hcasim::rtl::test {
namespace {

using link::FlowKind;

/// A port whose cable comes back to itself, with a receiver that drains it in fits and starts.
class LoopedPort {
public:
    LoopedPort(LinkBlock& block, Random& random, FlowKind kind)
        : m_block(block), m_random(random), m_lanes(kind == FlowKind::credits ? 15 : 8) {
        const std::uint32_t buffer = one_of(random, {9000U, 40'000U, 300'000U});
        block.start({kind, {buffer / 2, buffer, buffer + 5000}, Rate::gbps(1 + random.below(800))});
        for (std::uint32_t lane = 0; kind == FlowKind::credits && lane < m_lanes; ++lane) {
            block.on_control_frame({lane, std::min(buffer / 64, 2048U)});
        }
        m_loses_frames = kind == FlowKind::pfc;
    }

    void step(bool draining) {
        if (m_block.next_deadline() <= m_block.channel().now()) {
            m_block.expire();
            ++expiries;
        } else if (m_block.news() != 0 && m_random.chance(0.5)) {
            link::ControlFrame frame = m_block.advertise();
            if (m_loses_frames && m_random.chance(0.3)) {
                frame.value = m_random.below(frame.value + 1);
            }
            m_block.on_control_frame(frame);
        } else if (draining && !m_held.empty() && m_random.chance(0.8)) {
            const auto [lane, bytes] = m_held.take();
            m_block.release(lane, bytes);
        } else {
            send();
        }
    }

    int blocked = 0;
    int dropped = 0;
    int expiries = 0;

private:
    void send() {
        link::HeadBytes heads{};
        for (std::uint32_t count = 1 + m_random.below(4); count > 0; --count) {
            heads[m_random.below(m_random.chance(0.7) ? 2 : m_lanes)] = 26 + m_random.below(4200);
        }
        const auto lane = m_block.arbitrate(heads);
        if (!lane) {
            ++blocked;
        } else if (m_block.receive(*lane, heads[*lane])) {
            m_held.push({*lane, heads[*lane]});
        } else {
            ++dropped;
        }
    }

    LinkBlock& m_block;
    Random& m_random;
    std::uint32_t m_lanes;
    bool m_loses_frames = false;
    Ring<std::pair<std::uint8_t, std::uint32_t>> m_held;
};

TEST(RtlLink, ArbitratesAndCountsAsTheModelDoes) {
    Bench bench(Mode::lockstep);
    LinkBlock block(bench.site(Stage::link));
    bench.elaborate();
    Random random(1);
    for (int round = 0; round < 30; ++round) {
        const auto kind = static_cast<FlowKind>(round % 3);
        LoopedPort port(block, random, kind);
        for (int step = 0; step < 3000; ++step) {
            port.step(step % 1000 > 700);
            if (random.chance(0.1)) {
                bench.pass(Time::ns(random.below(random.chance(0.1) ? 300'000 : 50)));
            }
        }
        EXPECT_EQ(port.blocked > 0, kind != FlowKind::none);
        EXPECT_EQ(port.expiries > 0, kind == FlowKind::pfc);
        EXPECT_TRUE(kind == FlowKind::pfc || (port.dropped > 0) == (kind == FlowKind::none));
    }
    EXPECT_GT(Bench::finish(block.channel()).compared, 90'000);
}

TEST(RtlLink, APauseEndsAfterItsQuantaWithNoClockMeanwhile) {
    Bench bench(Mode::in_place, 0);
    LinkBlock block(bench.site(Stage::link));
    bench.elaborate();
    block.start({FlowKind::pfc, {}, Rate::gbps(100)});
    block.on_control_frame({3, 1000});
    // 1,000 times 512 bits, at 10 ps each.
    EXPECT_EQ(block.next_deadline(), Time::ns(5120));
    const link::HeadBytes heads{0, 0, 0, 64};
    bench.pass(Time::ns(5119));
    EXPECT_EQ(block.arbitrate(heads), std::nullopt);
    bench.pass(Time::ns(1));
    EXPECT_EQ(block.arbitrate(heads), 3);
    // Four commands, and twice a result taken before the clock stops.
    EXPECT_EQ(block.channel().totals().cycles, 6);
}

}  // namespace
}  // namespace hcasim::rtl::test
