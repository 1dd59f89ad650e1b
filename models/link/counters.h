#pragma once

#include <array>

#include "models/base/counters.h"

namespace hcasim::link {

struct Counters {
    std::uint64_t port_xmit_packets = 0;
    std::uint64_t port_xmit_bytes = 0;
    std::uint64_t port_rcv_packets = 0;
    std::uint64_t port_rcv_bytes = 0;
    std::uint64_t port_xmit_wait = 0;
    std::uint64_t flow_control_packets = 0;
    std::uint64_t tx_pause = 0;
    std::uint64_t rx_buffer_discards = 0;
    std::uint64_t rx_headroom_discards = 0;
    std::uint64_t rx_oversize = 0;
    std::uint64_t port_xmit_discards = 0;
    std::uint64_t pfc_watchdog_discards = 0;
    std::uint64_t port_rcv_errors = 0;
    std::uint64_t link_downed = 0;
    std::uint64_t vl15_packets = 0;

    static constexpr auto fields() {
        using C = Counters;
        return std::to_array<Counter<C>>({
            {"port_xmit_packets", &C::port_xmit_packets, "Transport packets sent"},
            {"port_xmit_bytes", &C::port_xmit_bytes, "Their bytes, with headers and CRCs"},
            {"port_rcv_packets", &C::port_rcv_packets, "Transport packets that arrived"},
            {"port_rcv_bytes", &C::port_rcv_bytes, "Their bytes, with headers and CRCs"},
            {"port_xmit_wait", &C::port_xmit_wait,
             "Nanoseconds with packets to send, but no credits or a pause"},
            {"flow_control_packets", &C::flow_control_packets,
             "InfiniBand credit packets, or PFC frames of either kind, sent"},
            {"tx_pause", &C::tx_pause, "PFC frames sent that pause, rather than resume"},
            {"rx_buffer_discards", &C::rx_buffer_discards,
             "Packets of a lossy priority that found no room"},
            {"rx_headroom_discards", &C::rx_headroom_discards,
             "Packets of a priority with PFC that found its headroom full"},
            {"rx_oversize", &C::rx_oversize, "Packets dropped for being longer than dcb.mtu"},
            {"pfc_watchdog_discards", &C::pfc_watchdog_discards,
             "Packets dropped from a queue that the PFC watchdog had given up"},
            {"port_xmit_discards", &C::port_xmit_discards,
             "Packets lost because their link was not active, at either of its ends"},
            {"port_rcv_errors", &C::port_rcv_errors, "Packets lost to bit errors on a cable"},
            {"link_downed", &C::link_downed, "Times that a port's link failed"},
            {"vl15_packets", &C::vl15_packets, "Subnet management packets, counted at each hop"},
        });
    }
};

}  // namespace hcasim::link
