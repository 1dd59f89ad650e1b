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

    /// Gives the header of a VCD file that has all of its signals.
    virtual std::string start_trace() = 0;
    /// Gives the VCD lines for what has changed since the last call. Their time means nothing.
    virtual std::string changes() = 0;
};

}  // namespace hcasim::rtl
