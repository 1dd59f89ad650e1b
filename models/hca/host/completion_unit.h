#pragma once

#include "models/hca/common/core.h"
#include "models/hca/context/context_memory.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Writes CQEs to their rings. Only when a ring looks full does it read how far software has got;
/// if it is full indeed, the CQ has overrun.
class CompletionUnit : public kernel::Stage {
public:
    struct Needs {
        ContextMemory& contexts;
        Link<ArmedCqs> armed_cqs;
        Link<Supervision> supervision;
        Link<HostNotices> notices;
    };

    CompletionUnit(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    kernel::Input<Completion*> completions;
    pcie::DmaPort dma;

protected:
    /// Handles the first of `completions`, and pops it when it is done.
    virtual void on_completion(Completion*& completion);
    /// The read that `dma` was given has finished.
    virtual void on_record_read(std::uint32_t cookie);

private:
    enum class Count : std::uint8_t { stale, being_read, fresh };

    void write(CompletionQueue& cq, Completion& completion);
    void lose(CompletionQueue& cq, const Completion& completion);

    Core& m_core;
    Needs m_needs;
    /// How recent m_consumed is.
    Count m_record = Count::stale;
    std::uint32_t m_consumed = 0;
};

}  // namespace hcasim::hca
