#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "models/link/lanes.h"

namespace hcasim::link {

/// An entry of kManagementLane drops that SL's packets.
using SlToVl = std::array<std::uint8_t, 16>;

constexpr SlToVl sl_modulo(std::uint32_t lanes) {
    SlToVl table{};
    for (std::uint32_t level = 0; level < table.size(); ++level) {
        table[level] = static_cast<std::uint8_t>(level % lanes);
    }
    return table;
}

/// What a subnet manager sets in an adapter's port.
struct PortTables {
    static constexpr std::uint16_t kFullMember = 0x8000;

    SlToVl sl_to_vl{};
    /// While there are none, a QP may have any.
    std::vector<std::uint16_t> pkeys;

    /// What a QP gets that asks for this P_Key: no more than the port's own membership, and outside
    /// the partition a key that matches none.
    std::uint16_t grant(std::uint16_t wanted) const {
        std::uint16_t granted = pkeys.empty() ? wanted : 0;
        for (const std::uint16_t pkey : pkeys) {
            if ((pkey | kFullMember) == (wanted | kFullMember)) {
                granted = std::max<std::uint16_t>(granted, pkey & wanted);
            }
        }
        return granted;
    }

    bool operator==(const PortTables&) const = default;
};

}  // namespace hcasim::link
