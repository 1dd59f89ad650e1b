#include <deque>

#include "rtl_bridge/blocks/scheduler_block.h"
#include "rtl_bridge/tests/bench.h"

namespace hcasim::rtl::test {
namespace {

void expect_the_models_turns(hca::Arbitration policy) {
    Bench bench(Mode::lockstep);
    SchedulerBlock block(bench.site(Stage::scheduler));
    bench.elaborate();
    block.start(policy);
    Random random(1);
    const auto configure = [&](hca::Contender& qp) {
        qp.lane = static_cast<std::uint8_t>(random.below(random.chance(0.8) ? 2 : 15));
        qp.weight = static_cast<std::uint8_t>(1 + random.below(255));
        qp.priority = one_of<std::uint8_t>(random, {0, 1, 2, 255});
        qp.rate_limit = random.chance(0.4) ? std::optional{Rate::mbps(500 + random.below(50'000))}
                                           : std::nullopt;
        block.configure(qp);
    };
    constexpr std::uint32_t kQps = 40;
    std::deque<hca::Contender> qps;
    for (std::uint32_t number = 0; number < kQps; ++number) {
        configure(qps.emplace_back(hca::Contender{number}));
    }

    std::vector<bool> scheduled(kQps);
    Ring<hca::Turn> turns;
    int expiries = 0;
    for (int step = 0; step < 60'000; ++step) {
        const Time now = bench.calendar.now();
        hca::Contender& qp = qps[random.below(kQps)];
        const auto room = static_cast<link::LaneMask>(random.below(1 << 15));
        if (block.next_deadline() <= now || random.chance(0.01)) {
            block.expire(now);
            ++expiries;
        } else if (random.chance(0.02)) {
            configure(qp);
        } else if (!scheduled[qp.number]) {
            scheduled[qp.number] = true;
            block.add(qp, now);
        } else if (!turns.empty() && random.chance(0.5)) {
            scheduled[turns.front().qp->number] = false;
            block.charge(turns.take(), random.chance(0.1) ? 0 : random.below(17'000), now);
        } else if ((room & block.waiting()) != 0) {
            turns.push(block.take(room));
        }
        bench.pass(Time::ns(random.chance(0.2) ? random.below(100) : 0));
    }
    EXPECT_GT(expiries, 1000);
    EXPECT_GT(Bench::finish(block.channel()).compared, 30'000);
}

TEST(RtlScheduler, GivesTheModelsTurnsInRoundRobin) {
    expect_the_models_turns(hca::Arbitration::round_robin);
}

TEST(RtlScheduler, GivesTheModelsTurnsByWeight) {
    expect_the_models_turns(hca::Arbitration::weighted);
}

TEST(RtlScheduler, GivesTheModelsTurnsByPriority) {
    expect_the_models_turns(hca::Arbitration::priority);
}

TEST(RtlScheduler, HoldsAQpUntilItsRateAllows) {
    Bench bench(Mode::in_place);
    SchedulerBlock block(bench.site(Stage::scheduler));
    bench.elaborate();
    block.start(hca::Arbitration::round_robin);
    hca::Contender qp{.number = 7, .lane = 2, .rate_limit = Rate::gbps(10)};
    block.configure(qp);
    block.add(qp, {});
    block.charge(block.take(0xFF), 5000, {});
    block.add(qp, {});
    // 40,000 bits at 100 ps each.
    EXPECT_EQ(block.next_deadline(), Time::us(4));
    EXPECT_EQ(block.waiting(), 0);
    bench.pass(Time::us(4));
    block.expire(Time::us(4));
    EXPECT_EQ(block.waiting(), 1 << 2);
}

}  // namespace
}  // namespace hcasim::rtl::test
