#pragma once

#include "host_if/driver.h"
#include "host_if/platform/doorbell_page.h"

namespace hcasim::host {

/// A guest that has one of the adapter's virtual functions. It has its own core and driver, sees
/// only that function's page of the BAR, and has memory that only that function's DMA reaches.
class VirtualFunction final : Registers, Pinned {
public:
    VirtualFunction(Driver& physical, std::uint32_t number)
        : m_bar(physical.machine().registers),
          m_first_register(number * HCA_BAR_BYTES),
          m_cpu(physical.cpu().calendar(), "guest's CPU"),
          m_page(m_cpu.calendar(), *this, physical.costs(), false),
          m_driver({m_cpu, m_memory, m_page, physical.costs()}, &physical) {}

    Memory& memory() { return m_memory; }

private:
    void write(std::uint32_t offset, std::span<const std::byte> bytes, Time when) override {
        m_bar.write(m_first_register + offset, bytes, when);
    }

    Registers& m_bar;
    std::uint32_t m_first_register;
    Memory m_memory;
    Cpu m_cpu;
    DoorbellPage m_page;
    Driver m_driver;
};

}  // namespace hcasim::host
