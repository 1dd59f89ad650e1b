// The rest of Hart: devices, CSRs, exceptions and interrupts.

#include <fmt/format.h>

#include "models/cpu/hart.h"

namespace hcasim::cpu {

Hart::Stop Hart::retire(const Instruction& instruction, std::uint32_t next, Stop stop) {
    pc = next;
    csrs.cycles += instruction.cycles;
    ++csrs.instructions;
    return stop;
}

Hart::Stop Hart::raise(Cause cause, std::uint32_t value, std::string explanation) {
    m_fault = {cause, value, std::move(explanation)};
    return Stop::fault;
}

Hart::Stop Hart::execute_rest(const Instruction& instruction, bool is_first) {
    if (instruction.length == 0) {
        return raise(Cause::fetch_fault, pc, "a jump to an address that holds no code");
    }
    if (const std::optional<Access> access = access_of(instruction)) {
        return execute_access(instruction, *access, is_first);
    }
    switch (instruction.operation) {
    case Operation::illegal:
        return raise(Cause::illegal_instruction, instruction.immediate,
                     fmt::format("an illegal instruction, {:#0{}x}", instruction.immediate,
                                 2 + 2 * instruction.length));
    case Operation::ecall:
        return raise(Cause::environment_call, 0, "an ecall");
    case Operation::ebreak:
        return raise(Cause::breakpoint, pc,
                     "an ebreak, which the compiler also emits for what C leaves undefined");
    case Operation::mret:
        csrs.cycles += m_parameters.jump_cycles;
        return retire(instruction, csrs.leave_trap());
    case Operation::wfi:
        return retire(instruction, pc + instruction.length, Stop::asleep);
    default:
        return execute_csr(instruction);
    }
}

std::optional<Access> Hart::access_of(const Instruction& instruction) const {
    // From lb to sw.
    constexpr std::array<std::uint32_t, 8> kBytes{1, 2, 4, 1, 2, 1, 2, 4};
    const std::size_t index =
        static_cast<std::size_t>(instruction.operation) - static_cast<std::size_t>(Operation::lb);
    if (index >= kBytes.size()) {
        return std::nullopt;
    }
    return Access{x[instruction.rs1] + instruction.immediate, kBytes.at(index),
                  instruction.operation >= Operation::sb};
}

std::optional<Access> Hart::next_access() const {
    return access_of(m_memory.fetch(pc));
}

Hart::Stop Hart::execute_access(const Instruction& instruction, Access access, bool is_first) {
    const Cause denied = access.writes ? Cause::store_fault : Cause::load_fault;
    if (access.address % access.bytes != 0) {
        return raise(access.writes ? Cause::misaligned_store : Cause::misaligned_load,
                     access.address,
                     fmt::format("a misaligned {} of {} bytes at {:#010x}",
                                 access.writes ? "write" : "read", access.bytes, access.address));
    }
    if (m_memory.rom().holds(access.address, access.bytes)) {
        return raise(denied, access.address,
                     fmt::format("a write to ROM at {:#010x}", access.address));
    }
    if (!is_first) {
        return Stop::before_device;
    }
    std::uint32_t value = x[instruction.rs2];
    if (std::string why = m_devices.access(access, value); !why.empty()) {
        return raise(denied, access.address, std::move(why));
    }
    x[instruction.rd] = value;
    csrs.cycles += m_parameters.register_cycles;
    return retire(instruction, pc + instruction.length);
}

Hart::Stop Hart::execute_csr(const Instruction& instruction) {
    using enum Operation;
    const Operation operation = instruction.operation;
    const std::uint32_t number = instruction.immediate;
    const std::uint32_t operand = operation >= csrrwi ? instruction.rs1 : x[instruction.rs1];
    const std::optional<std::uint32_t> old = csrs.read(number);
    if (!old) {
        return raise(Cause::illegal_instruction, 0,
                     fmt::format("an illegal instruction: there is no CSR {:#x}", number));
    }
    const bool replaces = operation == csrrw || operation == csrrwi;
    const std::uint32_t combined =
        operation == csrrs || operation == csrrsi ? *old | operand : *old & ~operand;
    // After this instruction has been counted, so that the next reads what a counter was set to.
    Csrs changed = csrs;
    changed.cycles += instruction.cycles;
    ++changed.instructions;
    if ((replaces || instruction.rs1 != 0) &&
        !changed.write(number, replaces ? operand : combined)) {
        return raise(Cause::illegal_instruction, 0,
                     fmt::format("an illegal instruction: CSR {:#x} is read-only", number));
    }
    csrs = changed;
    x[instruction.rd] = *old;
    pc += instruction.length;
    return Stop::changed;
}

void Hart::trap(Cause cause, std::uint32_t value) {
    pc = csrs.enter_trap(cause, pc, value);
    csrs.cycles += 1 + m_parameters.jump_cycles;
}

void Hart::take_fault() {
    trap(m_fault.cause, m_fault.value);
}

bool Hart::take_interrupt() {
    const std::optional<Cause> cause = csrs.due_interrupt();
    if (cause) {
        trap(*cause, 0);
    }
    return cause.has_value();
}

}  // namespace hcasim::cpu
