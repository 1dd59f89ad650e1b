#pragma once

#include "models/hca/common/core.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Reads the payloads of many packets at once, and passes each on, in order, when it is whole.
class DmaReadEngine : public kernel::Stage {
public:
    struct Needs {};

    DmaReadEngine(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    kernel::Input<ReadJob> jobs;
    kernel::Output<wire::Packet*> packets;
    pcie::DmaPort dma;

protected:
    /// Handles the first of `jobs`, and pops it when it is done.
    virtual void on_job(ReadJob& job);
    /// The read that `dma` was given with this cookie has finished.
    virtual void on_read(std::uint32_t index);
    /// Sends on what is ready. It is called when `packets` is no longer blocked.
    virtual void forward_whole_packets();

private:
    friend class hcasim::Prefetcher;

    struct Assembly {
        wire::Packet* packet;
        std::uint32_t reads_outstanding;
    };

    Ring<Assembly> m_assemblies;
    std::uint32_t m_limit;
    /// More pieces of the newest packet are to come.
    bool m_open = false;
    Resource m_slots;
};

}  // namespace hcasim::hca
