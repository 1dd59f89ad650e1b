#include "models/cpu/parameters.h"

#include <cmath>

#include "models/base/parameters.h"

namespace hcasim::cpu {

void Parameters::declare(ParameterTable& table) {
    const Range<std::uint32_t> cycles{1, 255};
    table.add("firmware.clock_mhz", clock_mhz, {0.1, 10'000}, "Of the embedded core");
    table.add("firmware.load_cycles", load_cycles, cycles,
              "For a load. What is not listed takes one");
    table.add("firmware.multiply_cycles", multiply_cycles, cycles, "For a multiplication");
    table.add("firmware.divide_cycles", divide_cycles, cycles, "For a division or a remainder");
    table.add("firmware.jump_cycles", jump_cycles, {0, 255},
              "What a jump, a taken branch or a trap adds");
    table.add("firmware.register_cycles", register_cycles, {0, 255},
              "What an access to a register adds");
    table.add("firmware.quantum", quantum, {Time::ns(1), Time::ms(1)},
              "How far the core runs ahead, and so how late it may take an interrupt");
    table.add_choice(
        "firmware.on_fault", on_fault, {"stop", "trap"},
        "A bad access or instruction ends the run with an explanation, or goes to mtvec");
    table.add("firmware.profile", profile, "Count the core's cycles by function");
}

Time Parameters::cycle() const {
    return Time::ps(std::llround(1e6 / clock_mhz));
}

}  // namespace hcasim::cpu
