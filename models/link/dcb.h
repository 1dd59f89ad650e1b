#pragma once

#include <array>
#include <optional>

#include "models/base/units.h"
#include "models/link/lanes.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::link {

/// Which of a frame's two markings gives its priority.
enum class Trust : std::uint8_t { dscp, pcp };

/// What a sender writes into a frame's headers.
struct Marking {
    std::uint8_t dscp = 0;
    std::uint8_t pcp = 0;

    auto operator<=>(const Marking&) const = default;
};

template <std::size_t Size>
using PriorityMap = std::array<std::uint8_t, Size>;

/// Gives each of the 8 values an equal run of entries.
template <std::size_t Size>
constexpr PriorityMap<Size> in_equal_runs() {
    PriorityMap<Size> map{};
    for (std::size_t index = 0; index < Size; ++index) {
        map[index] = static_cast<std::uint8_t>(index * kPriorities / Size);
    }
    return map;
}

/// Enhanced transmission selection, as in IEEE 802.1Qaz.
struct EtsTable {
    /// By priority.
    PriorityMap<kPriorities> queues = in_equal_runs<kPriorities>();
    /// By queue. One with no weight gets what the others leave.
    PriorityMap<kPriorities> weights{};
    /// Queues that go before all those, the highest first.
    LaneMask strict = 0;

    bool operator==(const EtsTable&) const = default;
};

/// Data centre bridging: the settings of one Ethernet device, which its neighbours may not share.
struct Dcb {
    Trust trust = Trust::dscp;
    PriorityMap<64> by_dscp = in_equal_runs<64>();
    PriorityMap<kPriorities> by_pcp = in_equal_runs<kPriorities>();
    std::optional<LaneMask> pfc;
    EtsTable ets;
    std::optional<std::uint32_t> response_quanta;
    std::optional<Bytes> mtu;

    void declare(ParameterTable& table);

    bool classifies_like(const Dcb& other) const {
        return trust == other.trust && by_dscp == other.by_dscp && by_pcp == other.by_pcp;
    }

    /// From a pause arriving until the port obeys it.
    Time response_time(Rate rate) const;
};

/// Such as "3,4", or "none".
std::string priority_list(LaneMask priorities);

}  // namespace hcasim::link
