#pragma once

#include <optional>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::host::tcp {

enum class Control : std::uint8_t { reno, dctcp };

struct Parameters {
    Control control = Control::reno;
    std::optional<Bytes> mss;
    /// The largest window: the room for data in Linux's default maximum receive buffer.
    Bytes window = Bytes::mib(3);
    std::uint32_t initial_window = 10;
    /// The minimum retransmission timeout, as data centres set it. Linux's default is 200 ms.
    Time min_rto = Time::ms(5);
    std::uint32_t dscp = 0;
    std::uint32_t pcp = 0;

    std::uint32_t cores = 8;
    std::uint32_t receive_ring = 1024;
    Bytes offload = Bytes::kib(64);
    // These costs are assumptions, such that one core receives about as fast as Cai et al. (SIGCOMM
    // 2021) measured.
    Time system_call = Time::ns(300);
    Time stack_time = Time::us(2);
    Time ack_time = Time::ns(500);
    Rate copy_rate = Rate::gbps(64);

    void declare(ParameterTable& table);
};

}  // namespace hcasim::host::tcp
