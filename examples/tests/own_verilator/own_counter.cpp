#include <functional>

#include "Vcounter.h"

/// Clocks the model once before `between` and once after it, and gives its count. Gives 0 if the
/// thread's current context is no longer the model's.
int count_around(const std::function<void()>& between) {
    VerilatedContext context;
    Vcounter counter(&context);
    const auto clock = [&counter] {
        for (const int level : {0, 1}) {
            counter.clk = level;
            counter.eval();
        }
    };
    clock();
    between();
    clock();
    return Verilated::threadContextp() == &context ? counter.count : 0;
}
