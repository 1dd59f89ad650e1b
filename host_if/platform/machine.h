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
    /// How long a post takes that begins at `start`, and would take `work` with no other core.
    virtual Time time_to_post(Time /*start*/, Time work) { return work; }

protected:
    ~Registers() = default;
};

/// The parts of a host that the driver uses: a core, memory, the adapter's BAR and the costs.
struct Machine {
    Cpu& cpu;
    Memory& memory;
    Registers& registers;
    const Parameters& costs;
    /// Whether the core is a GPU's warp.
    bool is_gpu = false;

    /// Room for a queue, in the memory beside the core.
    std::uint64_t allocate(std::uint64_t length) const {
        return memory.allocate(length) + (is_gpu ? Memory::kGpuQueues : 0);
    }

    void write_block(std::uint32_t offset, std::span<const std::byte> bytes) const {
        cpu.calendar().profiler().follow(cpu.cause());
        registers.write(offset, bytes, cpu.now());
    }

    void write_register(std::uint32_t offset, std::uint64_t value) const {
        write_block(offset, std::as_bytes(std::span(&value, 1)));
    }
};

}  // namespace hcasim::host
