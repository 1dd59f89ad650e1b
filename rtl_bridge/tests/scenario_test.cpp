// The transport's random scenarios, with the RTL at both ends and its streams held up at random. In
// place, the oracle alone judges it. In lockstep, so does the model, at every step.

#include "models/transport/tests/scenario.h"

#include <utility>

#include "rtl_bridge/blocks/requester_block.h"
#include "rtl_bridge/blocks/responder_block.h"
#include "rtl_bridge/tests/bench.h"

namespace hcasim::rtl::test {
namespace {

class Scenarios {
public:
    explicit Scenarios(Mode mode) : m_bench(mode) {
        m_bench.elaborate();
        for (std::uint32_t qp = 0; qp < 5; ++qp) {
            m_ends.push_back({&m_requester.add(qp, Callback<>::to<&Scenarios::on_timeout>(this)),
                              &m_responder.add(qp)});
        }
    }

    void run(std::uint64_t first_seed, std::uint64_t least_packets) {
        std::uint64_t packets = 0;
        std::uint64_t retries = 0;
        std::uint64_t seed = first_seed;
        for (; packets < least_packets; ++seed) {
            try {
                transport::test::Scenario scenario(
                    seed, {m_ends[seed % m_ends.size()], Callback<>::to<&Scenarios::pause>(this),
                           Callback<>::to<&Scenarios::await_timeout>(this)});
                ASSERT_EQ(scenario.run(), "") << "seed " << seed;
                packets += scenario.packets();
                retries += scenario.retries();
            } catch (const SimulationError& error) {
                FAIL() << "seed " << seed << ": " << error.what();
            }
        }
        EXPECT_GT(retries, seed - first_seed);
        const BlockTotals requester = Bench::finish(m_requester.channel());
        const BlockTotals responder = Bench::finish(m_responder.channel());
        EXPECT_GT(requester.cycles + responder.cycles, 4 * packets);
        EXPECT_EQ(requester.compared + responder.compared > packets,
                  m_bench.harness.parameters.lockstep);
    }

private:
    /// Mostly none, so that commands follow each other with no gap.
    void pause() {
        if (m_random.chance(0.05)) {
            m_bench.pass(Bench::kCycle * m_random.below(100));
        }
    }

    void on_timeout() { m_timed_out = true; }

    void await_timeout() {
        while (!std::exchange(m_timed_out, false)) {
            invariant(!m_bench.calendar.empty(), "a timer that was started expires");
            m_bench.calendar.run_until(m_bench.calendar.next_time());
        }
    }

    Bench m_bench;
    Random m_random{1};
    RequesterBlock m_requester{m_bench.site(Stage::requester), 0.1, Random(2)};
    ResponderBlock m_responder{m_bench.site(Stage::responder)};
    std::vector<transport::test::Ends> m_ends;
    bool m_timed_out = false;
};

TEST(RtlScenarios, AHundredThousandPacketsInPlace) {
    Scenarios(Mode::in_place).run(1, 100'000);
}

TEST(RtlScenarios, AHundredThousandPacketsInLockstep) {
    Scenarios(Mode::lockstep).run(5001, 100'000);
}

TEST(LongRtlScenarios, TenMillionPacketsInPlace) {
    Scenarios(Mode::in_place).run(10'000, 10'000'000);
}

TEST(LongRtlScenarios, TenMillionPacketsInLockstep) {
    Scenarios(Mode::lockstep).run(1'000'000, 10'000'000);
}

}  // namespace
}  // namespace hcasim::rtl::test
