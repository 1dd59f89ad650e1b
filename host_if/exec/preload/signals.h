#pragma once

namespace hcasim::host::preload {

/// Makes rdtsc give simulated time, and lets the simulator find threads that spin.
void take_signals();

/// While one of these lives, this thread and its new children read the real time-stamp counter. A
/// new program needs that, because its loader uses rdtsc before any handler exists.
class RealCounter {
public:
    RealCounter();
    ~RealCounter();
    RealCounter(const RealCounter&) = delete;
    RealCounter& operator=(const RealCounter&) = delete;
};

}  // namespace hcasim::host::preload
