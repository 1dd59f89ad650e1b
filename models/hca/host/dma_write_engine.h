#pragma once

#include "models/hca/common/core.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Writes incoming payloads to host memory as fast as PCIe takes them, and only then frees their
/// receive buffer. A completion passes on once the writes ahead of it have gone.
class DmaWriteEngine : public kernel::Stage {
public:
    struct Needs {
        Link<NetworkPort> port;
        Link<ReceiveProgress> receiver;
    };

    DmaWriteEngine(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    kernel::Input<WriteJob> jobs;
    kernel::Output<Completion*> completions;
    pcie::DmaPort dma;

protected:
    /// Handles the first of `jobs`, and pops it when it is done.
    virtual void on_job(WriteJob& job);

private:
    friend class hcasim::Prefetcher;

    Core& m_core;
    Needs m_needs;
};

}  // namespace hcasim::hca
