#pragma once

#include "rtl_bridge/harness/channel.h"
#include "rtl_bridge/pins/link_pins.h"

namespace hcasim::rtl {

/// Puts a block in the place of a port's FlowControl.
class LinkBlock final : public link::FlowStandIn, Pinned {
public:
    explicit LinkBlock(const Site& site);

    Channel& channel() { return m_channel; }

    void start(const link::FlowSettings& settings) override;
    void set_arbitration(const link::VlTables& tables, bool exact) override;
    void set_ets(const link::EtsTable& table) override;
    std::optional<std::uint8_t> arbitrate(const link::HeadBytes& heads) override;
    bool receive(std::uint8_t lane, std::uint32_t bytes) override;
    void release(std::uint8_t lane, std::uint32_t bytes) override;
    link::ControlFrame advertise() override;
    void on_control_frame(link::ControlFrame frame) override;
    void expire() override;

    link::LaneMask news() const override { return m_news; }
    Time next_deadline() const override;
    Time ready_at() const override { return m_channel.ready_at(); }

private:
    struct Lane : link::LaneFlow {
        std::uint32_t head = 0;

        std::uint32_t head_bytes() const { return head; }
    };

    LinkResult call(const LinkCommand& command);
    LinkResult ask_model(const LinkCommand& command);

    Channel m_channel;
    link::LaneMask m_news = 0;
    link::FlowKind m_kind = link::FlowKind::none;
    // Only in lockstep.
    link::FlowControl m_model;
    link::FlowLanes<Lane> m_lanes{};
};

}  // namespace hcasim::rtl
