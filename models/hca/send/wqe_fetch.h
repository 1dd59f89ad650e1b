#pragma once

#include <vector>

#include "models/hca/common/core.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Reads WQEs from their rings, several at a time and ahead of their use. A grant passes through
/// if its QP can send now; otherwise the QP gets another when its WQEs have arrived.
class WqeFetch final : public sc_core::sc_module {
public:
    WqeFetch(const sc_core::sc_module_name& name, Core& core);

    kernel::Input<Grant> grants_in;
    kernel::Output<Grant> grants_out;
    pcie::DmaPort dma;

    void fetch_sends(QueuePair& qp);
    void fetch_receives(ReceiveQueue& queue);

private:
    struct Fetch {
        WorkQueue queue;
        std::uint8_t epoch = 0;
        bool done = false;
        std::vector<std::byte> bytes;
    };

    void on_grant(Grant& grant);
    std::uint32_t wanted(WorkQueue queue) const;
    void fetch(WorkQueue queue);
    void on_read(std::uint32_t index);
    void deliver(const Fetch& fetch) const;
    void announce(WorkQueue queue) const;

    Core& m_core;
    Ring<Fetch> m_in_flight;
    /// Each queue is here at most once.
    Ring<WorkQueue> m_waiting;
    Resource m_slots;
};

}  // namespace hcasim::hca
