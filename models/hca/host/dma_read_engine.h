#pragma once

#include "models/hca/common/core.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Reads the payloads of many packets at once, and passes each on, in order, when it is whole.
class DmaReadEngine final : public sc_core::sc_module {
public:
    DmaReadEngine(const sc_core::sc_module_name& name, Core& core);

    kernel::Input<ReadJob> jobs;
    kernel::Output<wire::Packet*> packets;
    pcie::DmaPort dma;

    void warm(WarmStep step) const {
        jobs.warm(step);
        if (step == WarmStep::own_members) {
            prefetch(&packets);
            prefetch<3>(&dma);
        } else {
            m_assemblies.warm();
            dma.warm();
        }
    }

private:
    struct Assembly {
        wire::Packet* packet;
        std::uint32_t reads_outstanding;
    };

    void start(ReadJob& job);
    void on_read(std::uint32_t index);
    void forward_whole_packets();

    Ring<Assembly> m_assemblies;
    std::uint32_t m_limit;
    /// More pieces of the newest packet are to come.
    bool m_open = false;
    Resource m_slots;
    Calendar& m_calendar;
};

}  // namespace hcasim::hca
