#pragma once

#include <span>
#include <string_view>

#include "testbenches/config/config.h"

namespace hcasim::bench {

/// The environment variable in which a sweep names its axes, with commas between. A sweep's flags
/// are meant for the whole grid, so one point may have no use for some of them.
constexpr const char* kSweepAxesVariable = "HCASIM_SWEEP_AXES";

/// Throws InputError if a flag has changed a setting that none of the command's runs would use.
/// Files are exempt, because a saved configuration holds every setting.
void refuse_idle_settings(std::string_view command, std::span<const Config> runs);

}  // namespace hcasim::bench
