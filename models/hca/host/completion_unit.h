#pragma once

#include "models/hca/common/core.h"
#include "models/pcie/dma_port.h"

namespace hcasim::hca {

/// Writes CQEs to their rings. Only when a ring looks full does it read how far software has got;
/// if it is full indeed, the CQ has overrun.
class CompletionUnit final : public sc_core::sc_module {
public:
    CompletionUnit(const sc_core::sc_module_name& name, Core& core);

    kernel::Input<Completion*> completions;
    pcie::DmaPort dma;

private:
    enum class Count : std::uint8_t { stale, being_read, fresh };

    void on_completion(Completion*& completion);
    void on_record_read(std::uint32_t cookie);
    void write(CompletionQueue& cq, Completion& completion);
    void lose(CompletionQueue& cq, const Completion& completion);

    Core& m_core;
    /// How recent m_consumed is.
    Count m_record = Count::stale;
    std::uint32_t m_consumed = 0;
};

}  // namespace hcasim::hca
