#pragma once

#include "models/commands/commands.h"
#include "models/hca/common/core.h"
#include "models/hca/common/firmware_hooks.h"
#include "models/hca/context/context_memory.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Serves the command ring, one entry at a time: read it, run its handler, write it back. In an
/// adapter with firmware, it only keeps the ring's counters.
class CommandUnit final : public kernel::Stage {
public:
    struct Needs {
        ContextMemory& contexts;
        Link<FirmwareHooks> firmware;
    };

    CommandUnit(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    pcie::DmaPort dma;

    void set_ring(std::uint64_t address);
    std::uint64_t ring_address() const { return m_ring; }
    void ring_doorbell(std::uint32_t count);
    void request_reset();

    // For firmware.
    const hca_command_handler& handler() const { return m_handler; }
    bool has_command() const { return m_taken != m_posted && !m_resetting; }
    std::uint64_t next_address() const;
    void take() { m_taken += has_command() ? 1 : 0; }
    bool is_resetting() const { return m_resetting; }
    void finish_reset() { m_resetting = false; }

private:
    void fetch();
    void on_fetched(std::uint32_t cookie);
    void execute();

    Core& m_core;
    Needs m_needs;
    hca_command_handler m_handler{};
    Event m_execute;
    std::uint64_t m_ring = 0;
    std::uint32_t m_posted = 0;
    std::uint32_t m_taken = 0;
    bool m_busy = false;
    bool m_resetting = false;
    std::uint64_t m_entry_address = 0;
    hca_command m_entry{};
};

}  // namespace hcasim::hca
