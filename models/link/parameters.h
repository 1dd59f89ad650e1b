#pragma once

#include <cstdint>
#include <optional>

#include "models/base/units.h"
#include "models/link/fec.h"
#include "models/link/lanes.h"
#include "models/wire/framing.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::link {

/// What both ends of every cable agree on.
struct Parameters {
    wire::Framing framing;
    Rate rate = Rate::gbps(400);
    std::uint32_t mtu = 4096;
    std::uint32_t lanes = 8;
    bool pfc = true;
    double credit_overhead = 0;
    std::optional<Bytes> headroom;
    std::optional<Time> latency;
    double cable_metres = 5;
    std::optional<Time> phy_latency;
    std::uint32_t width = 4;
    Fec fec = Fec::lumped;
    /// Fitted so that rs544 takes 111 ns at 100G. Transceivers are reported to take 100 to 120.
    Time fec_step = Time::ns(4);
    double bit_error_rate = 0;

    void declare(ParameterTable& table);
    // These throw InputError.
    void validate() const;
    void check_buffer(const char* key, Bytes buffer) const;

    /// From the first bit leaving one port until it reaches the other.
    Time cable_latency() const;
    Time latency_of(double metres, Rate cable_rate, Fec cable_fec) const;
    std::uint32_t largest_frame() const { return framing.largest_frame(mtu); }
};

}  // namespace hcasim::link
