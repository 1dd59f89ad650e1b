#pragma once

#include "models/base/time.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::cpu {

enum class OnFault : std::uint8_t { stop, trap };

/// The embedded core's timing. Vendors publish none, so the defaults assume a small in-order core.
struct Parameters {
    double clock_mhz = 500;
    std::uint32_t load_cycles = 2;
    std::uint32_t multiply_cycles = 3;
    std::uint32_t divide_cycles = 34;
    std::uint32_t jump_cycles = 2;
    std::uint32_t register_cycles = 4;
    Time quantum = Time::us(1);
    OnFault on_fault = OnFault::stop;
    bool profile = false;

    void declare(ParameterTable& table);
    Time cycle() const;
};

}  // namespace hcasim::cpu
