#pragma once

#include "models/hca/embedded/congestion_block.h"
#include "models/hca/embedded/context_block.h"
#include "models/hca/embedded/host_block.h"
#include "models/hca/embedded/system_block.h"

namespace hcasim::hca::embedded {

constexpr cpu::Region kRom{HCA_ROM_BASE, HCA_ROM_BYTES};
constexpr cpu::Region kSram{HCA_SRAM_BASE, HCA_SRAM_BYTES};

/// The embedded core, the decoder of its registers, and its interrupt controller.
class Controller final : public sc_core::sc_module, public FirmwareHooks, cpu::Devices {
public:
    struct Needs {
        CommandUnit& commands;
        ContextMemory& contexts;
        Throttles& throttles;
        link::Port& port;
        HostNotices& notices;
    };

    /// The image must outlive it.
    Controller(const sc_core::sc_module_name& name, Core& core, const Needs& needs,
               const cpu::Image& image);

    pcie::DmaPort& dma() { return m_host.dma; }
    cpu::Processor& processor() { return m_processor; }
    SystemBlock& system() { return m_system; }

    /// Empty if there is no register to read.
    std::optional<std::uint32_t> peek(std::uint32_t address) const;
    /// Where the core is, and what the adapter is waiting for it to do.
    std::string diagnosis() const;

    /// Called for each access that succeeds, while the PC is still at it.
    std::function<void(const abi::Register&, bool writes, std::uint32_t value)> on_access;

private:
    std::string access(cpu::Access access, std::uint32_t& value) override;
    void on_host_request() override { review_interrupts(); }
    void on_event(hca_event event, std::uint32_t number) override;
    bool controls_congestion() const override { return m_registers[HCA_CC_EVENTS] != 0; }
    void on_congestion_event(hca_core_value event, std::uint32_t qp, Time round_trip) override;
    std::uint32_t pending() const;
    void review_interrupts();

    RegisterFile m_registers;
    cpu::Processor m_processor;
    SystemBlock m_system;
    HostBlock m_host;
    ContextBlock m_contexts;
    CongestionBlock m_congestion;
    std::array<Block*, 4> m_blocks{&m_system, &m_host, &m_contexts, &m_congestion};
};

}  // namespace hcasim::hca::embedded
