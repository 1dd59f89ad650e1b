#pragma once

#include "models/hca/common/core.h"
#include "models/hca/host/command_unit.h"
#include "models/hca/host/event_unit.h"
#include "models/pcie/bar.h"

namespace hcasim::hca {

/// Decodes the BAR. A doorbell records a producer count, and tells the stage that acts on it. This
/// stage never stalls: a send doorbell that finds no room is dropped, and its record is read.
class DoorbellUnit final : public sc_core::sc_module, public pcie::RegisterMap {
public:
    DoorbellUnit(const sc_core::sc_module_name& name, Core& core, CommandUnit& commands,
                 EventUnit& events);

    kernel::Input<pcie::RegisterWrite> writes;
    kernel::Output<QueuePair*> send_doorbells;

    std::uint32_t write_limit(std::uint64_t offset) const override;
    std::optional<std::uint64_t> read(std::uint64_t offset) const override;

private:
    void decode(pcie::RegisterWrite& write);
    QueuePair* live_qp(std::uint32_t number);
    void ring_send(std::uint32_t number, std::uint32_t count, std::span<const std::byte> wqe);
    void take_wqe(QueuePair& qp, std::span<const std::byte> wqe);
    void ring_receive(std::uint32_t number, std::uint32_t count);

    Core& m_core;
    CommandUnit& m_commands;
    EventUnit& m_events;
};

}  // namespace hcasim::hca
