#pragma once

namespace hcasim::host::preload {

/// Makes rdtsc give simulated time, and lets the simulator find threads that spin.
void take_signals();

/// A new program's loader uses rdtsc before any handler exists. So while one of these lives, this
/// thread and its new children have the real counter.
class RealCounter {
public:
    RealCounter();
    ~RealCounter();
    RealCounter(const RealCounter&) = delete;
    RealCounter& operator=(const RealCounter&) = delete;
};

}  // namespace hcasim::host::preload
