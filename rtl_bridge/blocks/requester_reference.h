#pragma once

#include <deque>
#include <set>

#include "rtl_bridge/pins/requester_pins.h"

namespace hcasim::rtl {

/// The reference for lockstep: the model's requesters and timers, driven by a block's commands.
class RequesterReference {
public:
    /// Carries out a command on the model. For an EXPIRE, due() must name a slot, and `slot` and
    /// `queue` must be that one's.
    RequesterResult apply(const RequesterCommand& command, std::uint16_t slot,
                          transport::SendQueue queue, Time now);

    Time next_deadline() const;
    /// The slot whose timer an EXPIRE would handle.
    std::optional<std::uint16_t> due(Time now) const;

private:
    struct Qp {
        transport::Requester model;
        std::uint8_t timeout = 0;
        Time deadline = Time::never();
    };

    void set_timer(std::uint16_t slot, Time deadline);

    std::deque<Qp> m_qps;
    std::set<std::pair<Time, std::uint16_t>> m_timers;
};

}  // namespace hcasim::rtl
