#pragma once

#include "host_if/driver.h"
#include "host_if/platform/root_complex.h"
#include "host_if/virtual_function.h"

namespace hcasim::host {

/// A server without its adapter: memory, a core, a root complex and the driver.
class Host final : public sc_core::sc_module {
public:
    Host(const sc_core::sc_module_name& name, Calendar& calendar, const Parameters& parameters,
         Random random);

    void plug_in(tlm::tlm_target_socket<>& bar, tlm::tlm_initiator_socket<>& dma);
    /// Gives the adapter's next virtual function to a new guest. Driver::function() leads to it.
    void add_function();
    RootComplex& root_complex() { return m_root_complex; }
    Driver& driver() { return m_driver; }

private:
    Memory m_memory;
    RootComplex m_root_complex;
    Cpu m_cpu;
    Driver m_driver;
    std::list<VirtualFunction> m_guests;
};

}  // namespace hcasim::host
