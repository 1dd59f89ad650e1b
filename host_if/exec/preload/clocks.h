#pragma once

#include <ctime>

#include "models/base/time.h"

namespace hcasim::host::preload {

/// Whether the process is simulated, and the clock is one of wall time.
bool is_simulated(clockid_t clock);
bool is_valid(const timespec& time);
/// In simulated time, and never() if it is weeks away.
Time deadline_after(const timespec& duration);
Time deadline_at(clockid_t clock, const timespec& instant);
timespec time_until(Time deadline);

}  // namespace hcasim::host::preload
