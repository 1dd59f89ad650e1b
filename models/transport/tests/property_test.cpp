#include <gtest/gtest.h>

#include "models/base/error.h"
#include "models/transport/tests/scenario.h"

namespace hcasim::transport::test {
namespace {

void run_scenarios(std::uint64_t first_seed, std::uint64_t count) {
    std::uint64_t retries = 0;
    for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
        Scenario scenario(seed);
        try {
            ASSERT_EQ(scenario.run(), "") << "seed " << seed;
        } catch (const SimulationError& error) {
            FAIL() << "seed " << seed << ": " << error.what();
        }
        retries += scenario.retries();
    }
    // The channel must really have been hostile.
    EXPECT_GT(retries, count);
}

TEST(Property, TenThousandScenariosAgreeWithTheOracle) {
    run_scenarios(0, 10'000);
}

TEST(LongProperty, AMillionScenariosAgreeWithTheOracle) {
    run_scenarios(10'000, 1'000'000);
}

}  // namespace
}  // namespace hcasim::transport::test
