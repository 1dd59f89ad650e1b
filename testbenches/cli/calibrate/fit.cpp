#include "testbenches/cli/calibrate/fit.h"

// uBLAS's checks of itself do not compile as C++20.
#define BOOST_UBLAS_NDEBUG
#include <boost/numeric/ublas/lu.hpp>
#include <boost/numeric/ublas/matrix.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace hcasim::cli {
namespace {

namespace ublas = boost::numeric::ublas;

// Nor does its own storage.
using Vector = ublas::vector<double, Values>;
using Matrix = ublas::matrix<double, ublas::row_major, Values>;

/// Each parameter's slopes, by point.
using Slopes = std::vector<Values>;

constexpr int kMostRounds = 5;
/// The change with which slopes are measured. The model has small steps, which this must outweigh.
constexpr double kProbe = 0.1;
constexpr double kLongestStep = 0.7;
/// Errors below this count as their squares.
constexpr double kSmallError = 0.01;
/// A parameter that has moved by a factor of e costs as much as an error of this size.
constexpr double kCostOfMoving = 0.03;

double cost_of(const Fit& fit) {
    double cost = 0;
    for (const double error : fit.errors) {
        cost += std::hypot(error, kSmallError);
    }
    for (const double parameter : fit.parameters) {
        cost += kCostOfMoving * parameter * parameter;
    }
    return cost;
}

Slopes slopes_at(const FitProblem& problem, const Fit& at) {
    const std::set distinct(problem.stand_ins.begin(), problem.stand_ins.end());
    const std::vector<std::size_t> points(distinct.begin(), distinct.end());
    std::vector<Values> probes(at.parameters.size(), at.parameters);
    for (std::size_t which = 0; which < probes.size(); ++which) {
        // Downwards if it can, since a rate that is just enough has no effect upwards.
        probes[which][which] +=
            at.parameters[which] - kProbe >= problem.least[which] ? -kProbe : kProbe;
    }
    const std::vector<Values> errors = problem.errors(probes, points);
    Slopes slopes(probes.size());
    for (std::size_t which = 0; which < probes.size(); ++which) {
        for (const std::size_t point : problem.stand_ins) {
            const double error =
                errors[which][std::ranges::lower_bound(points, point) - points.begin()];
            slopes[which].push_back((error - at.errors[point]) /
                                    (probes[which][which] - at.parameters[which]));
        }
    }
    return slopes;
}

/// The step that is best if the errors follow the slopes.
Values step_from(const Fit& at, const Slopes& slopes) {
    constexpr int kReweightings = 30;
    const std::size_t count = slopes.size();
    Vector step(count, 0);
    for (int pass = 0; pass < kReweightings; ++pass) {
        Matrix normal = 2 * kCostOfMoving * ublas::identity_matrix<double>(count);
        Vector pull(count);
        std::ranges::transform(at.parameters, pull.begin(),
                               [](double parameter) { return -2 * kCostOfMoving * parameter; });
        for (std::size_t point = 0; point < at.errors.size(); ++point) {
            Vector row(count);
            std::ranges::transform(slopes, row.begin(),
                                   [=](const Values& own) { return own[point]; });
            const double weight =
                1 / std::hypot(at.errors[point] + inner_prod(row, step), kSmallError);
            normal += weight * outer_prod(row, row);
            pull -= weight * at.errors[point] * row;
        }
        ublas::permutation_matrix<std::size_t, std::vector<std::size_t>> pivots(count);
        ublas::lu_factorize(normal, pivots);
        ublas::lu_substitute(normal, pivots, pull);
        step = pull;
    }
    const double longest = ublas::norm_inf(step);
    step *= longest > kLongestStep ? kLongestStep / longest : 1;
    return {step.begin(), step.end()};
}

}  // namespace

Fit fit(const FitProblem& problem) {
    std::vector<std::size_t> points(problem.stand_ins.size());
    std::iota(points.begin(), points.end(), 0);
    Fit best{Values(problem.least.size())};
    best.errors = problem.errors({best.parameters}, points).front();
    for (int round = 0; round < kMostRounds && !best.parameters.empty(); ++round) {
        const Values step = step_from(best, slopes_at(problem, best));
        const double before = cost_of(best);
        for (const double share : {1.0, 0.4, 0.15}) {
            Fit tried = best;
            for (std::size_t which = 0; which < step.size(); ++which) {
                tried.parameters[which] = std::clamp(best.parameters[which] + share * step[which],
                                                     problem.least[which], problem.most[which]);
            }
            tried.errors = problem.errors({tried.parameters}, points).front();
            if (cost_of(tried) < before) {
                best = tried;
                break;
            }
        }
        if (cost_of(best) > 0.98 * before) {
            break;
        }
    }
    return best;
}

}  // namespace hcasim::cli
