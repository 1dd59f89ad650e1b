// The instructions that need nothing but the registers and SRAM, which is nearly all that run.

#include "models/cpu/hart.h"

#include <bit>
#include <cstring>

namespace hcasim::cpu {
namespace {

static_assert(std::endian::native == std::endian::little, "memory is copied as it lies");

std::int64_t as_signed(std::uint32_t value) {
    return static_cast<std::int32_t>(value);
}

std::uint32_t low_word(std::int64_t value) {
    return static_cast<std::uint32_t>(value);
}

// In 64 bits, the most negative number over -1 wraps as the specification wants.
std::uint32_t quotient(std::int64_t dividend, std::int64_t divisor) {
    return low_word(divisor == 0 ? -1 : dividend / divisor);
}

std::uint32_t remainder_of(std::int64_t dividend, std::int64_t divisor) {
    return low_word(divisor == 0 ? dividend : dividend % divisor);
}

}  // namespace

template <class Value>
bool Hart::load_simple(const Instruction& instruction) {
    const std::uint32_t address = x[instruction.rs1] + instruction.immediate;
    const std::uint8_t* place = m_memory.in_sram(address, sizeof(Value));
    place = place != nullptr ? place : m_memory.readable(address, sizeof(Value));
    if (place == nullptr || address % sizeof(Value) != 0) [[unlikely]] {
        return false;
    }
    Value value;
    std::memcpy(&value, place, sizeof value);
    x[instruction.rd] = low_word(value);
    return true;
}

template <class Value>
bool Hart::store_simple(const Instruction& instruction) {
    const std::uint32_t address = x[instruction.rs1] + instruction.immediate;
    std::uint8_t* place = m_memory.in_sram(address, sizeof(Value));
    if (place == nullptr || address % sizeof(Value) != 0) [[unlikely]] {
        return false;
    }
    std::memcpy(place, &x[instruction.rs2], sizeof(Value));
    return true;
}

/// Returns false, having changed nothing, if it is not one of those.
[[gnu::always_inline]] inline bool Hart::execute_simple(const Instruction& instruction,
                                                        std::uint32_t& address,
                                                        std::uint64_t& cycles) {
    using enum Operation;
    const std::uint32_t a = x[instruction.rs1];
    const std::uint32_t b = x[instruction.rs2];
    const std::uint32_t immediate = instruction.immediate;
    const std::uint32_t next = address + instruction.length;
    const auto go_on = [&](bool done) {
        address = done ? next : address;
        return done;
    };
    const auto set = [&](std::uint32_t value) {
        x[instruction.rd] = value;
        return go_on(true);
    };
    const auto jump = [&](std::uint32_t target) {
        x[instruction.rd] = next;
        address = target;
        cycles += m_parameters.jump_cycles;
        return true;
    };
    const auto branch = [&](bool taken) {
        return taken ? jump(address + immediate) : go_on(true);
    };
    // clang-format off
    switch (instruction.operation) {
    case lui: return set(immediate);
    case auipc: return set(address + immediate);
    case jal: return jump(address + immediate);
    case jalr: return jump((a + immediate) & ~1U);
    case beq: return branch(a == b);
    case bne: return branch(a != b);
    case blt: return branch(as_signed(a) < as_signed(b));
    case bge: return branch(as_signed(a) >= as_signed(b));
    case bltu: return branch(a < b);
    case bgeu: return branch(a >= b);
    case lb: return go_on(load_simple<std::int8_t>(instruction));
    case lh: return go_on(load_simple<std::int16_t>(instruction));
    case lw: return go_on(load_simple<std::uint32_t>(instruction));
    case lbu: return go_on(load_simple<std::uint8_t>(instruction));
    case lhu: return go_on(load_simple<std::uint16_t>(instruction));
    case sb: return go_on(store_simple<std::uint8_t>(instruction));
    case sh: return go_on(store_simple<std::uint16_t>(instruction));
    case sw: return go_on(store_simple<std::uint32_t>(instruction));
    case addi: return set(a + immediate);
    case slti: return set(as_signed(a) < as_signed(immediate) ? 1 : 0);
    case sltiu: return set(a < immediate ? 1 : 0);
    case xori: return set(a ^ immediate);
    case ori: return set(a | immediate);
    case andi: return set(a & immediate);
    case slli: return set(a << immediate % 32);
    case srli: return set(a >> immediate % 32);
    case srai: return set(low_word(as_signed(a) >> immediate % 32));
    case add: return set(a + b);
    case sub: return set(a - b);
    case sll: return set(a << b % 32);
    case slt: return set(as_signed(a) < as_signed(b) ? 1 : 0);
    case sltu: return set(a < b ? 1 : 0);
    case bitwise_xor: return set(a ^ b);
    case srl: return set(a >> b % 32);
    case sra: return set(low_word(as_signed(a) >> b % 32));
    case bitwise_or: return set(a | b);
    case bitwise_and: return set(a & b);
    case mul: return set(a * b);
    case mulh: return set(low_word(as_signed(a) * as_signed(b) >> 32));
    case mulhsu: return set(low_word(as_signed(a) * b >> 32));
    case mulhu: return set(static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32));
    case Operation::div: return set(quotient(as_signed(a), as_signed(b)));
    case divu: return set(quotient(a, b));
    case rem: return set(remainder_of(as_signed(a), as_signed(b)));
    case remu: return set(remainder_of(a, b));
    case fence: return go_on(true);
    default: return false;
    }
    // clang-format on
}

Hart::Stop Hart::run(std::uint64_t until) {
    // In locals, which no store of the program can be taken to change.
    const std::span<const Instruction> decoded = m_memory.decoded();
    const std::uint32_t rom = m_memory.rom().base;
    std::uint32_t address = pc;
    std::uint64_t cycles = csrs.cycles;
    std::uint64_t count = 0;
    const Instruction* instruction = nullptr;
    Instruction fetched;
    bool is_simple = true;
    do {
        const std::uint32_t index = (address - rom) / 2;
        instruction =
            index < decoded.size() ? &decoded[index] : &(fetched = m_memory.fetch(address));
        is_simple = execute_simple(*instruction, address, cycles);
        if (!is_simple) {
            break;
        }
        cycles += instruction->cycles;
        ++count;
    } while (cycles < until);
    pc = address;
    csrs.cycles = cycles;
    csrs.instructions += count;
    return is_simple ? Stop::out_of_cycles : execute_rest(*instruction, count == 0);
}

}  // namespace hcasim::cpu
