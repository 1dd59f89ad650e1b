// What a calibration has found, and the forms in which it is shown.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "testbenches/cli/calibrate/model.h"

namespace hcasim::cli {

/// The parameters, each series' points before and after the fit, and the rows that were set aside.
nlohmann::ordered_json findings_of(const CalibrationModel& model, const std::vector<Series>& all,
                                   const Values& first_errors, const Fit& fit);

/// Tables for a terminal, in which each row plots its errors.
std::string findings_text(const nlohmann::ordered_json& findings);
/// A plot of each series' errors against size.
std::string findings_svg(const nlohmann::ordered_json& findings);

}  // namespace hcasim::cli
