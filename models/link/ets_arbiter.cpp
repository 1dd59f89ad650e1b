#include "models/link/ets_arbiter.h"

#include <algorithm>

namespace hcasim::link {
namespace {

constexpr std::int32_t kBytesPerWeight = 64;

}  // namespace

EtsArbiter::EtsArbiter(const EtsTable& table) : m_table(table) {
    for (unsigned priority = 0; priority < kPriorities; ++priority) {
        const std::uint8_t queue = table.queues[priority];
        m_members[queue] |= lane_bit(priority);
        if (table.weights[queue] > 0 && (table.strict & lane_bit(queue)) == 0) {
            m_weighted_priorities |= lane_bit(priority);
        }
    }
}

std::uint8_t EtsArbiter::choose(LaneMask ready) {
    const LaneMask equals = choose_queue(ready);
    std::uint8_t& next = m_next[std::countr_zero(equals)];
    const std::uint8_t priority = first_lane_from(equals, next);
    next = lane_after(priority);
    return priority;
}

LaneMask EtsArbiter::choose_queue(LaneMask ready) {
    for (unsigned queue = kPriorities; queue-- > 0;) {
        if ((m_table.strict & lane_bit(queue)) != 0 && (ready & m_members[queue]) != 0) {
            return ready & m_members[queue];
        }
    }
    const LaneMask weighted = ready & m_weighted_priorities;
    if (weighted == 0) {
        return ready;
    }
    while ((weighted & m_members[m_turn]) == 0 || m_balances[m_turn] <= 0) {
        // A queue that has nothing to send saves nothing up.
        m_balances[m_turn] = std::min(m_balances[m_turn], 0);
        m_turn = (m_turn + 1) % kPriorities;
        if ((weighted & m_members[m_turn]) != 0) {
            m_balances[m_turn] += m_table.weights[m_turn] * kBytesPerWeight;
        }
    }
    return weighted & m_members[m_turn];
}

void EtsArbiter::charge(std::uint8_t priority, std::uint32_t bytes) {
    if ((m_weighted_priorities & lane_bit(priority)) != 0) {
        m_balances[m_table.queues[priority]] -= static_cast<std::int32_t>(bytes);
    }
}

}  // namespace hcasim::link
