#pragma once

#include <array>

#include "models/base/counters.h"

namespace hcasim::host::tcp {

struct Counters {
    std::uint64_t data_segments = 0;
    std::uint64_t retransmitted_segments = 0;
    std::uint64_t acknowledgements = 0;
    std::uint64_t timeouts = 0;
    std::uint64_t received_bytes = 0;
    std::uint64_t cpu_ns = 0;

    static constexpr auto fields() {
        using C = Counters;
        return std::to_array<Counter<C>>({
            {"tcp_data_segments", &C::data_segments, "First transmissions"},
            {"tcp_retrans_segs", &C::retransmitted_segments, "Later ones"},
            {"tcp_acknowledgements", &C::acknowledgements, "Segments sent that have no data"},
            {"tcp_timeouts", &C::timeouts, "Times that a retransmission timer expired"},
            {"tcp_received_bytes", &C::received_bytes, "Bytes of messages that arrived in order"},
            {"tcp_cpu_ns", &C::cpu_ns, "Nanoseconds that cores spent on TCP, its driver included"},
        });
    }
};

}  // namespace hcasim::host::tcp
