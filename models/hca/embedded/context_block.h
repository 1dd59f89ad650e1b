#pragma once

#include "models/commands/commands.h"
#include "models/cpu/memory.h"
#include "models/hca/embedded/block.h"

namespace hcasim::hca::embedded {

/// The core's way into the context memory. It lets nothing through that the pipeline could not work
/// with, so that a mistake is named where it is made.
class ContextBlock final : public Block {
public:
    /// The handler gives the memory and the device's limits.
    ContextBlock(RegisterFile& registers, cpu::Memory& memory, const hca_command_handler& handler)
        : m_registers(registers), m_memory(memory), m_handler(handler) {}

    std::optional<std::uint32_t> read(hca_core_register /*address*/) const override {
        return std::nullopt;
    }
    void write(hca_core_register address, std::uint32_t value) override;

private:
    std::uint8_t* buffer() const;
    void create(hca_kind kind, std::uint32_t number, const hca_object& wanted) const;
    void change(hca_kind kind, std::uint32_t number, hca_object object,
                const hca_object& wanted) const;

    RegisterFile& m_registers;
    cpu::Memory& m_memory;
    const hca_command_handler& m_handler;
};

}  // namespace hcasim::hca::embedded
