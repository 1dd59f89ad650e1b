#pragma once

#include <deque>
#include <unordered_map>

#include "rtl_bridge/harness/channel.h"
#include "rtl_bridge/pins/scheduler_pins.h"

namespace hcasim::rtl {

/// Puts an RTL block in the place of the scheduler's TurnOrder.
class SchedulerBlock final : public hca::TurnOrder, Pinned {
public:
    explicit SchedulerBlock(const Site& site);

    Channel& channel() { return m_channel; }
    /// Sends the block its policy. Call it after elaboration, and before any QP is configured.
    void start(hca::Arbitration policy);

    void configure(hca::Contender& qp) override;
    void add(hca::Contender& qp, Time now) override;
    hca::Turn take(link::LaneMask room) override;
    void charge(hca::Turn turn, std::uint32_t bytes, Time now) override;
    void expire(Time now) override;

private:
    struct Slot {
        hca::Contender* qp;
        /// The copy of the QP that the model works on, in lockstep.
        hca::Contender copy;
        bool wants_turn = false;
        /// The lane of the QP's latest turn.
        std::uint8_t lane = 0;
    };

    SchedulerResult call(const SchedulerCommand& command);
    SchedulerResult ask_model(const SchedulerCommand& command);

    Channel m_channel;
    std::deque<Slot> m_slots;
    /// Each QP's slot, by QP number.
    std::unordered_map<std::uint32_t, std::uint16_t> m_slot_of;
    std::unique_ptr<hca::LaneArbiters> m_model;
};

}  // namespace hcasim::rtl
