#pragma once

#include <cstdint>
#include <optional>

#include "models/base/units.h"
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
    Time phy_latency = Time::ns(100);

    void declare(ParameterTable& table);
    // These throw InputError.
    void validate() const;
    void check_buffer(const char* key, Bytes buffer) const;

    /// From the first bit leaving one port until it reaches the other.
    Time cable_latency() const;
    std::uint32_t largest_frame() const { return framing.largest_frame(mtu); }
    std::uint8_t lane_of(std::uint8_t service_level) const {
        return static_cast<std::uint8_t>(service_level % lanes);
    }
};

}  // namespace hcasim::link
