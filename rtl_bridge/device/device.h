#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "models/base/error.h"

namespace hcasim::rtl {

/// A block has broken its contract, or one of its assertions has failed. The message says only how.
class BlockFault : public SimulationError {
public:
    using SimulationError::SimulationError;
};

/// Where a Verilated module keeps its ports. Those that it does not have are null or empty.
struct Pins {
    std::uint8_t* clk = nullptr;
    std::uint8_t* rst = nullptr;
    std::uint8_t* idle = nullptr;
    std::uint64_t* now = nullptr;
    std::uint64_t* next_deadline = nullptr;

    std::uint8_t* cmd_valid = nullptr;
    std::uint8_t* cmd_ready = nullptr;
    std::uint8_t* cmd_tag = nullptr;
    std::span<std::byte> cmd;

    std::uint8_t* ask_valid = nullptr;
    std::uint8_t* ask_ready = nullptr;
    std::uint8_t* ask_tag = nullptr;
    std::span<std::byte> ask;
    std::span<std::byte> answer;

    std::uint8_t* res_valid = nullptr;
    std::uint8_t* res_ready = nullptr;
    std::span<std::byte> res;
};

/// One instance of a Verilated module, without Verilator's headers.
class Device {
public:
    virtual ~Device() = default;

    virtual Pins pins() = 0;
    /// Throws BlockFault.
    virtual void eval() = 0;
    /// Runs its final blocks, and in a coverage build saves its counts.
    virtual void finish() = 0;

    /// Holds `rst` for two cycles, with nothing on offer. Throws BlockFault.
    void reset() {
        constexpr int kEdges = 4;
        const Pins own = pins();
        *own.cmd_valid = 0;
        *own.res_ready = 1;
        if (own.ask_ready != nullptr) {
            *own.ask_ready = 0;
        }
        if (own.now != nullptr) {
            *own.now = 0;
        }
        *own.rst = 1;
        for (int edge = 0; edge < kEdges; ++edge) {
            *own.clk = edge % 2 == 0 ? 0 : 1;
            eval();
        }
        *own.rst = 0;
    }
};

}  // namespace hcasim::rtl
