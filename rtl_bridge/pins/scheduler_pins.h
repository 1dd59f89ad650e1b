#pragma once

#include "models/hca/send/turn_order.h"
#include "rtl_bridge/pins/codec.h"

namespace hcasim::rtl {

// The scheduler block's ports. rtl_bridge/rtl/scheduler/hca_scheduler_pkg.sv describes these types.

struct SchedulerCommand {
    enum class Op : std::uint8_t { start, open, configure, add, take, charge, expire };

    struct Attributes {
        std::uint8_t lane = 0;
        std::uint8_t weight = 1;
        std::uint8_t priority = 0;
        std::optional<Rate> rate_limit;
    };

    Op op = Op::start;
    std::uint16_t slot = 0;
    hca::Arbitration policy = hca::Arbitration::round_robin;
    Attributes attributes;
    link::LaneMask room = 0;
    std::uint32_t bytes = 0;

    void fields(Codec& codec);
};

struct SchedulerResult {
    struct Turn {
        std::uint16_t slot = 0;
        std::uint8_t lane = 0;
    };

    std::optional<Turn> turn;
    link::LaneMask waiting = 0;

    void fields(Codec& codec);
};

}  // namespace hcasim::rtl
