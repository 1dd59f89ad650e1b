#pragma once

#include <array>

#include "models/base/counters.h"

namespace hcasim::fabric {

struct SwitchCounters {
    std::uint64_t unroutable = 0;
    std::uint64_t marked = 0;
    std::uint64_t head_of_line_blocked = 0;
    std::uint64_t flowlets = 0;
    std::uint64_t trimmed = 0;
    std::uint64_t congested_responses = 0;
    std::uint64_t aggregated = 0;

    static constexpr auto fields() {
        using C = SwitchCounters;
        return std::to_array<Counter<C>>({
            {"port_rcv_switch_relay_errors", &C::unroutable,
             "Packets that a switch had no port for, or whose SL it drops"},
            {"ecn_marked", &C::marked, "Packets in which a switch set ECN's mark, or FECN"},
            {"head_of_line_blocked", &C::head_of_line_blocked,
             "Packets that came through a port that was pausing, and found their own queue empty"},
            {"flowlets", &C::flowlets, "Times that a switch chose a port for a flow after a gap"},
            {"trimmed", &C::trimmed,
             "Ultra Ethernet requests that a switch cut down to their headers"},
            {"congested_read_responses", &C::congested_responses,
             "Ultra Ethernet read responses that met a queue at which a request is trimmed"},
            {"aggregation_node_packets", &C::aggregated,
             "Packets that SHARP's aggregation nodes have received"},
        });
    }
};

}  // namespace hcasim::fabric
