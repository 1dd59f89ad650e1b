#pragma once

#include <vector>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::congestion {

enum class Algorithm : std::uint8_t { none, ibcc };

/// An entry of the congestion control table: after each packet, a sender waits for that packet's
/// time on the cable, times multiplier / 2^shift.
struct InjectionDelay {
    std::uint8_t shift = 0;
    std::uint16_t multiplier = 0;

    double packet_times() const { return static_cast<double>(multiplier) / (1 << shift); }
};

/// InfiniBand's. No vendor publishes its values, so the defaults are fitted to incasts at 400G.
struct IbccParameters {
    Bytes threshold = Bytes::kib(48);
    std::uint32_t marking_rate = 1;
    Bytes packet_size{0};

    std::uint32_t ccti_increase = 1;
    std::uint32_t ccti_min = 0;
    Time ccti_timer = Time::us(10);
    /// If empty, entry i of 128 is i * i / 32 packet times, rounded up to an eighth.
    std::vector<InjectionDelay> table;

    std::uint32_t ccti_limit() const;
    InjectionDelay delay_at(std::uint32_t index) const;
};

struct Parameters {
    Algorithm algorithm = Algorithm::none;
    IbccParameters ibcc;

    void declare(ParameterTable& table);
    /// Throws InputError.
    void validate(bool on_ethernet) const;
};

}  // namespace hcasim::congestion
