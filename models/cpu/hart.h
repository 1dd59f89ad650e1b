#pragma once

#include <array>
#include <string>

#include "models/cpu/csrs.h"
#include "models/cpu/memory.h"

namespace hcasim::cpu {

/// A load or a store.
struct Access {
    std::uint32_t address = 0;
    std::uint32_t bytes = 0;
    bool writes = false;
};

/// The memory-mapped devices: every address that is neither ROM nor SRAM.
class Devices {
public:
    /// Carries out an access. Returns an empty string, or why it cannot be done, such as "a write
    /// to ID, which is read-only".
    virtual std::string access(Access access, std::uint32_t& value) = 0;

protected:
    ~Devices() = default;
};

/// An RV32IMC core, as a plain value that counts cycles and knows no time.
class Hart {
public:
    /// Why run() returned.
    enum class Stop : std::uint8_t {
        out_of_cycles,
        /// The next instruction accesses a device, and is not the first of this call. The owner can
        /// let the rest of the simulation catch up before it.
        before_device,
        /// An instruction has accessed a device, or may have changed which interrupt is due.
        changed,
        asleep,
        /// An instruction has raised an exception, whose trap has not been taken yet.
        fault,
    };

    struct Fault {
        Cause cause = Cause::illegal_instruction;
        std::uint32_t value = 0;
        std::string explanation;
    };

    /// The memory, the devices and the parameters must outlive the hart.
    Hart(Memory& memory, Devices& devices, const Parameters& parameters, std::uint32_t entry)
        : pc(entry), m_memory(memory), m_devices(devices), m_parameters(parameters) {}

    /// Carries out at least one instruction, and stops once the count of cycles has reached
    /// `until`.
    Stop run(std::uint64_t until);
    /// Takes the interrupt that is due, and returns whether there was one.
    bool take_interrupt();
    const Fault& fault() const { return m_fault; }
    void take_fault();

    /// What the instruction at the PC would load or store.
    std::optional<Access> next_access() const;

    std::array<std::uint32_t, kDiscard + 1> x{};
    std::uint32_t pc;
    Csrs csrs;

private:
    bool execute_simple(const Instruction& instruction, std::uint32_t& address,
                        std::uint64_t& cycles);
    template <class Value>
    bool load_simple(const Instruction& instruction);
    template <class Value>
    bool store_simple(const Instruction& instruction);

    // These are defined in hart_system.cpp.
    Stop execute_rest(const Instruction& instruction, bool is_first);
    std::optional<Access> access_of(const Instruction& instruction) const;
    Stop execute_access(const Instruction& instruction, Access access, bool is_first);
    Stop execute_csr(const Instruction& instruction);
    Stop retire(const Instruction& instruction, std::uint32_t next, Stop stop = Stop::changed);
    Stop raise(Cause cause, std::uint32_t value, std::string explanation);
    void trap(Cause cause, std::uint32_t value);

    Memory& m_memory;
    Devices& m_devices;
    const Parameters& m_parameters;
    Fault m_fault;
};

}  // namespace hcasim::cpu
