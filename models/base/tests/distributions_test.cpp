#include "models/base/distributions.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace hcasim {
namespace {

constexpr int kDraws = 200'000;

TEST(Distributions, ZipfGivesEachRankItsShare) {
    for (const double exponent : {0.0, 0.5, 0.99, 1.0, 2.0}) {
        Random random(1);
        std::array<double, 6> shares{};
        for (int draw = 0; draw < kDraws; ++draw) {
            shares.at(zipf(random, shares.size(), exponent)) += 1.0 / kDraws;
        }
        double sum = 0;
        for (int rank = 1; rank <= 6; ++rank) {
            sum += std::pow(rank, -exponent);
        }
        for (int rank = 1; rank <= 6; ++rank) {
            EXPECT_NEAR(shares.at(rank - 1), std::pow(rank, -exponent) / sum, 0.004) << exponent;
        }
    }
    Random random(1);
    EXPECT_EQ(zipf(random, 1, 0.99), 0);
}

TEST(Distributions, ALogNormalHasItsMeanAndDeviation) {
    Random random(1);
    double mean = 0;
    double mean_square = 0;
    for (int draw = 0; draw < kDraws; ++draw) {
        const double value = log_normal(random, 0.5);
        mean += value / kDraws;
        mean_square += value * value / kDraws;
    }
    EXPECT_NEAR(mean, 1, 0.005);
    EXPECT_NEAR(std::sqrt(mean_square - mean * mean), 0.5, 0.01);
}

}  // namespace
}  // namespace hcasim
