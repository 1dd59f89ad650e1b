#pragma once

#include "host_if/platform/cpu.h"
#include "host_if/platform/memory.h"
#include "host_if/platform/parameters.h"
#include "models/abi/registers.h"

namespace hcasim::host {

/// The adapter's BAR, as software sees it.
class Registers {
public:
    /// A posted write that leaves the CPU at `when`.
    virtual void write(std::uint32_t offset, std::span<const std::byte> bytes, Time when) = 0;

protected:
    ~Registers() = default;
};

/// The parts of a host that the driver uses: a core, memory, the adapter's BAR and the costs.
struct Machine {
    Cpu& cpu;
    Memory& memory;
    Registers& registers;
    const Parameters& costs;

    void write_block(std::uint32_t offset, std::span<const std::byte> bytes) const {
        cpu.calendar().profiler().follow(cpu.cause());
        registers.write(offset, bytes, cpu.now());
    }

    void write_register(std::uint32_t offset, std::uint64_t value) const {
        write_block(offset, std::as_bytes(std::span(&value, 1)));
    }
};

}  // namespace hcasim::host
