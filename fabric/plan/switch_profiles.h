#pragma once

#include <array>
#include <string_view>

#include "models/base/units.h"

namespace hcasim::fabric {

/// The figures of a real switch chip, as `switch.profile` chooses it.
struct SwitchProfile {
    std::string_view name;
    /// The number of ports at `port_rate`. Breakout cables split each into up to `most_split`.
    std::uint32_t ports;
    Rate port_rate;
    std::uint32_t most_split;
    Time latency;
    // Ethernet only.
    Bytes buffer{0};
    std::uint32_t cell_bytes = 0;
};

/// docs/fabric.md gives the source of each figure. The ports of `auto` have the links' rate.
inline constexpr auto kSwitchProfiles = std::to_array<SwitchProfile>({
    {"auto", 64, Rate{0}, 1, {}},
    {"infiniscale-4", 36, Rate::gbps(32), 1, Time::ns(100)},
    {"switch-ib", 36, Rate::gbps(100), 1, Time::ns(90)},
    {"quantum", 40, Rate::gbps(200), 2, Time::ns(130)},
    {"quantum-2", 64, Rate::gbps(400), 2, Time::ns(150)},
    {"spectrum", 32, Rate::gbps(100), 2, Time::ns(300), Bytes{16'000'000}, 96},
    {"spectrum-2", 64, Rate::gbps(100), 2, Time::ns(300), Bytes{42'000'000}, 144},
    {"spectrum-3", 32, Rate::gbps(400), 4, Time::ns(300), Bytes{64'000'000}, 144},
    {"spectrum-4", 64, Rate::gbps(800), 4, Time::ns(300), Bytes{160'000'000}, 192},
    {"tomahawk-3", 32, Rate::gbps(400), 4, Time::ns(600), Bytes::mib(64), 254},
    {"tomahawk-4", 64, Rate::gbps(400), 4, Time::ns(600), Bytes{119'000'000}, 254},
    {"tomahawk-5", 64, Rate::gbps(800), 4, Time::ns(600), Bytes{173'000'000}, 254},
});
inline constexpr const SwitchProfile& kInfinibandDefault = kSwitchProfiles[3];
inline constexpr const SwitchProfile& kEthernetDefault = kSwitchProfiles[6];

}  // namespace hcasim::fabric
