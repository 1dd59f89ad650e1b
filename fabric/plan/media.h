#pragma once

#include <array>
#include <optional>

#include "fabric/topology/topology.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::fabric {

/// What is at the end of a cable: copper, or a kind of optical transceiver.
enum class Medium : std::uint8_t {
    copper,
    /// Pluggable optics, with a DSP that retimes the signal.
    pluggable,
    /// Linear pluggable optics (LPO), which have no DSP.
    linear,
    /// Optics in the switch's package (CPO). The adapter's end of such a cable is a pluggable.
    copackaged,
    /// Copper as far as it reaches, and pluggables beyond.
    automatic,
    /// Counted like `automatic`, but link.phy_latency and link.ber cover its latency and errors.
    lumped,
};

inline constexpr std::array kMediumNames{"copper",     "pluggable", "linear",
                                         "copackaged", "auto",      "lumped"};

/// The properties of one end of a cable of some Medium.
struct MediumProperties {
    double reach_metres = 0;
    Time latency;
    double raw_bit_error_rate = 0;
    /// The bit error rate after the FEC that the medium is meant for.
    double bit_error_rate = 0;
    double watts_per_100g = 0;
    double price = 0;
};

/// The media of a fabric's cables, and its parts' power and prices. Every default is an assumption.
/// The powers are near what vendors claim for 800G ports: 15 W with a DSP, 8.5 W without, and 5.5 W
/// in the package.
struct MediaParameters {
    Medium medium = Medium::lumped;
    /// The medium of the cables between switches, if it differs from `medium`.
    std::optional<Medium> uplinks;
    std::optional<double> uplink_metres;
    std::array<MediumProperties, 4> properties{{
        {3, Time{}, 1e-7, 1e-18, 0},
        {500, Time::ns(50), 1e-8, 1e-18, 1.875},
        {500, Time::ns(2), 1e-6, 1e-15, 1.0625},
        {500, Time::ns(1), 1e-8, 1e-18, 0.6875},
    }};
    double switch_watts_per_100g = 1.5;
    double adapter_watts = 25;
    double switch_price = 0;
    double adapter_price = 0;
    double cable_price = 0;

    void declare(ParameterTable& table);

    const MediumProperties& of(Medium end) const {
        return properties[static_cast<std::size_t>(end)];
    }
    Medium choice_for(const Cable& cable) const {
        return cable.joins_switches() ? uplinks.value_or(medium) : medium;
    }
    /// The medium at each end of a cable of this length, never `automatic` or `lumped`.
    std::array<Medium, 2> ends_of(const Cable& cable, double metres) const;
};

}  // namespace hcasim::fabric
