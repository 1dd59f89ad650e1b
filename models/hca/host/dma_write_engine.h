#pragma once

#include "models/hca/common/core.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Writes incoming payloads to host memory as fast as PCIe takes them, and only then frees their
/// receive buffer. A completion passes on once the writes ahead of it have gone.
class DmaWriteEngine final : public sc_core::sc_module {
public:
    DmaWriteEngine(const sc_core::sc_module_name& name, Core& core);

    kernel::Input<WriteJob> jobs;
    kernel::Output<Completion*> completions;
    pcie::DmaPort dma;

private:
    void write(WriteJob& job);

    Core& m_core;
};

}  // namespace hcasim::hca
