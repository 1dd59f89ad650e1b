#pragma once

#include <deque>

#include "rtl_bridge/blocks/requester_reference.h"
#include "rtl_bridge/blocks/requester_slot.h"
#include "rtl_bridge/harness/channel.h"

namespace hcasim::rtl {

/// Puts an RTL block in the place of each QP's requester and timer.
class RequesterBlock : Pinned {
public:
    /// Each ACK timeout is late by a random share of up to `jitter`, which is drawn from `noise`.
    RequesterBlock(const Site& site, double jitter, Random noise);

    Channel& channel() { return m_channel; }
    transport::RequesterStandIn& add(std::uint32_t qp, Callback<> on_timeout);

    // RequesterSlot calls these two.
    RequesterResult call(RequesterSlot& slot, RequesterCommand command);
    void export_wqe(std::uint16_t slot, std::uint32_t index, const transport::WorkRequest& request);

private:
    RequesterResult decide(RequesterSlot* slot, const RequesterCommand& command);
    Bits answer(const Bits& ask);
    void watch_deadline();
    void on_deadline();

    Channel m_channel;
    double m_jitter;
    Random m_noise;
    std::deque<RequesterSlot> m_slots;
    RequesterReference m_reference;
    Timer m_timer;
};

}  // namespace hcasim::rtl
