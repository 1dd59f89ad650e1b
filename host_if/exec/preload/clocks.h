#pragma once

#include <ctime>

#include "models/base/time.h"

namespace hcasim::host::preload {

/// Whether this clock shows simulated time: it measures wall time, and hcasim started the process.
bool is_simulated(clockid_t clock);
bool is_valid(const timespec& time);
/// The simulated time at which `duration` will have passed, or Time::never() beyond 30 days.
Time deadline_after(const timespec& duration);
Time deadline_at(clockid_t clock, const timespec& instant);
timespec time_until(Time deadline);

}  // namespace hcasim::host::preload
