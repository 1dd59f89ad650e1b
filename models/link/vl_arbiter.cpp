#include "models/link/vl_arbiter.h"

#include <algorithm>

#include "models/link/credits.h"

namespace hcasim::link {
namespace {

constexpr std::uint64_t kHighLimitUnit = 4096;

LaneMask served_by(const std::vector<VlWeight>& table) {
    LaneMask lanes = 0;
    for (const VlWeight entry : table) {
        lanes |= entry.weight > 0 ? lane_bit(entry.vl) : LaneMask{};
    }
    return lanes;
}

}  // namespace

LaneMask VlTables::served() const {
    return served_by(high) | served_by(low);
}

// Each round starts at its last entry, whose turn is over.
VlArbiter::VlArbiter(const VlTables& tables, bool exact)
    : m_tables(tables),
      m_exact(exact),
      m_high{served_by(tables.high), tables.high.size() - 1},
      m_low{served_by(tables.low), tables.low.size() - 1} {}

std::uint8_t VlArbiter::choose(LaneMask ready) {
    const bool low_is_due = m_tables.high_limit != VlTables::kNoLimit && m_high_bytes > 0 &&
                            m_high_bytes >= m_tables.high_limit * kHighLimitUnit;
    m_chose_high = (ready & m_high.served) != 0 && !(low_is_due && (ready & m_low.served) != 0);
    Round& round = m_chose_high ? m_high : m_low;
    const std::vector<VlWeight>& table = m_chose_high ? m_tables.high : m_tables.low;
    const auto is_ready = [&] {
        return (ready & lane_bit(table[round.entry].vl)) != 0;
    };
    while (!is_ready() || round.balances[round.entry] <= 0) {
        // An entry that has nothing to send saves nothing up.
        round.balances[round.entry] = m_exact ? std::min(round.balances[round.entry], 0) : 0;
        round.entry = (round.entry + 1) % table.size();
        round.balances[round.entry] += is_ready() ? table[round.entry].weight : 0;
    }
    return table[round.entry].vl;
}

void VlArbiter::charge(std::uint32_t bytes) {
    Round& round = m_chose_high ? m_high : m_low;
    round.balances[round.entry] -= static_cast<std::int32_t>(blocks_of(bytes));
    m_high_bytes = m_chose_high ? m_high_bytes + bytes : 0;
}

}  // namespace hcasim::link
