#include <gtest/gtest.h>

#include "models/base/error.h"
#include "models/transport/tests/scenario.h"

namespace hcasim::transport::test {
namespace {

void run_scenarios(std::uint64_t first_seed, std::uint64_t count, bool is_uet = false) {
    std::uint64_t retries = 0;
    std::uint64_t trims = 0;
    for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
        Scenario scenario(seed, {}, is_uet);
        try {
            ASSERT_EQ(scenario.run(), "") << "seed " << seed;
        } catch (const SimulationError& error) {
            FAIL() << "seed " << seed << ": " << error.what();
        }
        retries += scenario.retries();
        trims += scenario.trims();
    }
    // The channel must really have been hostile.
    EXPECT_GT(retries, count);
    EXPECT_EQ(trims > count, is_uet);
}

TEST(Property, TenThousandScenariosAgreeWithTheOracle) {
    run_scenarios(0, 10'000);
}

TEST(Property, TenThousandOnUltraEthernetAgreeWithTheOracle) {
    run_scenarios(0, 10'000, true);
}

TEST(Property, UltraEthernetKeepsItsTimerWhenALateAckCancelsAResend) {
    EXPECT_EQ(Scenario(209'693, {}, true).run(), "");
}

TEST(LongProperty, AMillionOnUltraEthernetAgreeWithTheOracle) {
    run_scenarios(10'000, 1'000'000, true);
}

TEST(LongProperty, AMillionScenariosAgreeWithTheOracle) {
    run_scenarios(10'000, 1'000'000);
}

}  // namespace
}  // namespace hcasim::transport::test
