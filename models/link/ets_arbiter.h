#pragma once

#include "models/link/dcb.h"

namespace hcasim::link {

/// Strict queues first, then deficit round robin among those with a weight, then the rest.
class EtsArbiter {
public:
    explicit EtsArbiter(const EtsTable& table);

    /// One of the `ready` priorities, of which there is at least one.
    std::uint8_t choose(LaneMask ready);
    void charge(std::uint8_t priority, std::uint32_t bytes);

private:
    LaneMask choose_queue(LaneMask ready);

    EtsTable m_table;
    /// By queue.
    std::array<LaneMask, kPriorities> m_members{};
    std::array<std::int32_t, kPriorities> m_balances{};
    /// By the lowest of some priorities that take turns: which is next.
    std::array<std::uint8_t, kPriorities> m_next{};
    LaneMask m_weighted_priorities = 0;
    std::uint8_t m_turn = 0;
};

}  // namespace hcasim::link
