#pragma once

#include "testbenches/cli/arguments.h"
#include "testbenches/cli/calibrate/fit.h"
#include "testbenches/cli/calibrate/series.h"

namespace hcasim::cli {

/// A physical parameter that a calibration may change.
struct Knob {
    enum class Unit : std::uint8_t { nanoseconds, gigabits_per_second, share };

    /// The setting's text when it is at `exponent`, the logarithm of its ratio to the start.
    std::string text_at(double exponent) const;

    std::string key;
    Unit unit = Unit::share;
    double start = 0;
    /// The setting's text before the fit.
    std::string before;
};

/// The simulated twin of some measurements.
class CalibrationModel {
public:
    /// A sample that is used.
    struct Point {
        const Series* series;
        const Sample* sample;
    };

    /// Throws InputError if the options and the logs do not describe a run.
    CalibrationModel(const Arguments& arguments, const std::vector<Series>& all);

    const std::vector<Point>& points() const { return m_points; }
    /// The points' errors with no fitted value, and then the parameters that can change them.
    Values first_errors();
    const std::vector<Knob>& knobs() const { return m_knobs; }
    FitProblem problem() const;

    /// What a series' log says of the cluster, where the user's options say nothing.
    std::vector<bench::Setting> taken_from(const Series& series) const;

private:
    std::vector<bench::Setting> settings_for(const Series& series) const;
    double time_us(const Point& point, const Values& exponents) const;
    std::vector<Values> errors(const std::vector<Values>& parameters,
                               const std::vector<std::size_t>& points) const;
    void add_knob(const Series& series, const std::string& key, Knob::Unit unit,
                  std::optional<double> start = {});
    void add_knobs(const Point& point, double error);
    bool is_given(std::string_view key) const;

    const Arguments& m_arguments;
    /// Whether there are logs of both nccl-tests and perftest.
    bool m_has_both_kinds = false;
    std::vector<Point> m_points;
    std::vector<Knob> m_knobs;
};

}  // namespace hcasim::cli
