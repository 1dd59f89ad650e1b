#pragma once

#include "models/link/flow_control.h"
#include "rtl_bridge/pins/codec.h"

namespace hcasim::rtl {

// The link block's ports. rtl_bridge/rtl/link/hca_link_pkg.sv describes these types.

struct LinkCommand {
    enum class Op : std::uint8_t { start, arbitrate, receive, release, control, advertise, expire };

    Op op = Op::start;
    std::uint8_t lane = 0;
    std::uint32_t value = 0;
    link::HeadBytes heads{};
    link::FlowSettings settings;

    void fields(Codec& codec);
};

struct LinkResult {
    std::optional<std::uint8_t> grant;
    bool dropped = false;
    std::optional<link::ControlFrame> frame;
    link::LaneMask news = 0;

    void fields(Codec& codec);
};

}  // namespace hcasim::rtl
