#pragma once

#include <vector>

#include "models/hca/common/core.h"
#include "models/hca/context/context_memory.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Reads WQEs from their rings, several at a time and ahead of their use. A grant passes through
/// if its QP can send now; otherwise the QP gets another when its WQEs have arrived.
class WqeFetch : public kernel::Stage, public WqeSource {
public:
    struct Needs {
        ContextMemory& contexts;
        Link<TransmitBuffer> buffer;
        Link<ReceiveProgress> receiver;
        Link<Supervision> supervision;
    };

    WqeFetch(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    kernel::Input<Grant> grants_in;
    kernel::Output<Grant> grants_out;
    pcie::DmaPort dma;

    void fetch_sends(QueuePair& qp) override;
    void fetch_receives(ReceiveQueue& queue) override;

protected:
    /// Handles the first of `grants_in`, and pops it when it is done.
    virtual void on_grant(Grant& grant);
    /// The read that `dma` was given with this cookie has finished.
    virtual void on_read(std::uint32_t index);

private:
    friend class hcasim::Prefetcher;

    struct Fetch {
        WorkQueue queue;
        std::uint8_t epoch = 0;
        bool done = false;
        std::vector<std::byte> bytes;
    };

    std::uint32_t wanted(WorkQueue queue) const;
    void fetch(WorkQueue queue);
    void serve_waiting();
    void report_stall() const;
    void deliver(const Fetch& fetch) const;
    void announce(WorkQueue queue) const;

    Core& m_core;
    Needs m_needs;
    Ring<Fetch> m_in_flight;
    /// Each queue is here at most once.
    OneOrMore<Ring<WorkQueue>> m_waiting;
    std::uint32_t m_last_line = 0;
    Resource m_slots;
};

}  // namespace hcasim::hca
