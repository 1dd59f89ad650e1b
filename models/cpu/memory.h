#pragma once

#include <span>

#include "models/cpu/image.h"
#include "models/cpu/instruction.h"
#include "models/cpu/parameters.h"

namespace hcasim::cpu {

struct Region {
    std::uint32_t base = 0;
    std::uint32_t bytes = 0;

    bool holds(std::uint32_t address, std::uint32_t length) const {
        return std::uint64_t{address - base} + length <= bytes;
    }
};

/// A core's ROM and SRAM. The program in ROM is decoded once.
class Memory {
public:
    Memory(Region rom, Region sram, const Image& image, const Parameters& parameters);

    Region rom() const { return m_rom; }
    Region sram() const { return m_sram; }

    // Each is null unless one region holds all those bytes.
    std::uint8_t* in_sram(std::uint32_t address, std::uint32_t length) {
        return m_sram.holds(address, length) ? &m_sram_bytes[address - m_sram.base] : nullptr;
    }
    const std::uint8_t* readable(std::uint32_t address, std::uint32_t length) const;

    /// For a debugger, which may change ROM too. Returns false if it is in neither region.
    bool patch(std::uint32_t address, std::span<const std::uint8_t> bytes);

    /// For each two bytes from the start of ROM, as far as the image goes.
    std::span<const Instruction> decoded() const { return m_decoded; }
    /// Anywhere else. Its length is 0 if there is no memory there.
    Instruction fetch(std::uint32_t address) const;

private:
    Region m_rom;
    Region m_sram;
    std::vector<std::uint8_t> m_rom_bytes;
    std::vector<std::uint8_t> m_sram_bytes;
    std::vector<Instruction> m_decoded;
    const Parameters& m_parameters;
};

}  // namespace hcasim::cpu
