#pragma once

#include "models/hca/common/core.h"
#include "models/hca/context/queue_pair.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Reads doorbell records: the producer counts that software keeps in its own memory. They tell the
/// adapter of the WQEs that no doorbell did. A queue has one such read in flight at most.
class RecordReader final : public kernel::Stage, public DoorbellRecords {
public:
    struct Needs {
        Link<Turns> turns;
        Link<WqeSource> wqes;
        Link<ReceiveProgress> receiver;
        Link<Supervision> supervision;
    };

    RecordReader(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    pcie::DmaPort dma;

    void read_sends(QueuePair& qp) override { read({&qp, nullptr}); }
    void read_receives(ReceiveQueue& queue) override { read({nullptr, &queue}); }

private:
    struct Read {
        WorkQueue queue;
        std::uint8_t epoch = 0;
        bool done = false;
        std::uint32_t count = 0;
    };

    void read(WorkQueue queue);
    void on_read(std::uint32_t index);
    void deliver(const Read& finished);

    Core& m_core;
    Needs m_needs;
    /// Oldest first. Each stays in place, because DMA writes into it.
    Ring<Read*> m_in_flight;
    Pool<Read> m_reads;
};

}  // namespace hcasim::hca
