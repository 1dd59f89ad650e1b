#pragma once

#include <array>
#include <vector>

#include "models/link/lanes.h"

namespace hcasim::link {

struct VlWeight {
    std::uint8_t vl = 0;
    /// In blocks of 64 bytes.
    std::uint8_t weight = 0;

    bool operator==(const VlWeight&) const = default;
};

/// InfiniBand's two arbitration tables.
struct VlTables {
    static constexpr std::size_t kMostEntries = 64;
    static constexpr std::uint8_t kNoLimit = 255;

    std::vector<VlWeight> high;
    std::vector<VlWeight> low;
    /// Units of 4 KiB that the high table may send before the low one gets a packet. 0 is a packet.
    std::uint8_t high_limit = 0;

    /// The VLs that have any weight. No other ever sends.
    LaneMask served() const;
};

/// Weighted round robin in each table, with the high one first.
class VlArbiter {
public:
    /// An entry may always finish its packet. With `exact`, what that takes beyond its weight
    /// counts against its next turn.
    VlArbiter(const VlTables& tables, bool exact);

    const VlTables& tables() const { return m_tables; }
    bool exact() const { return m_exact; }
    LaneMask served() const { return m_high.served | m_low.served; }

    /// One of the `ready` lanes must be served().
    std::uint8_t choose(LaneMask ready);
    /// For the packet that was chosen.
    void charge(std::uint32_t bytes);

private:
    struct Round {
        LaneMask served = 0;
        std::size_t entry = 0;
        std::array<std::int32_t, VlTables::kMostEntries> balances{};
    };

    VlTables m_tables;
    bool m_exact;
    Round m_high;
    Round m_low;
    bool m_chose_high = false;
    /// Since the low table last sent.
    std::uint64_t m_high_bytes = 0;
};

}  // namespace hcasim::link
