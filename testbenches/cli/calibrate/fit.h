#pragma once

#include <functional>
#include <vector>

namespace hcasim::cli {

using Values = std::vector<double>;

/// A fit of some parameters to some points. Parameters are given as the logarithm of their ratio to
/// their starting values, and a point's error is the logarithm of model over measurement.
struct FitProblem {
    /// Gives the errors of the chosen points, for each of several sets of parameters.
    std::function<std::vector<Values>(const std::vector<Values>& parameters,
                                      const std::vector<std::size_t>& points)>
        errors;
    /// The least and the most of each parameter.
    Values least;
    Values most;
    /// For each point, the one whose response to the parameters is taken as its own. A point that
    /// is slow to simulate names a quicker one, and any other names itself.
    std::vector<std::size_t> stand_ins;
};

struct Fit {
    Values parameters;
    Values errors;
};

/// Makes the sum of the errors' sizes small, by Gauss-Newton steps with reweighting. So one bad
/// point pulls no harder than a good one. A parameter that no point responds to stays at 0.
Fit fit(const FitProblem& problem);

}  // namespace hcasim::cli
