#pragma once

#include "models/base/time.h"
#include "models/hca/common/fair_shares.h"

namespace hcasim::hca {

/// Chooses the function whose QP has the next turn, by the functions' shares and rate limits.
class FunctionTurns {
public:
    explicit FunctionTurns(const FunctionParameters& functions)
        : m_functions(functions), m_shares(functions), m_next_turns(functions.lines()) {}

    template <class IsReady>
    std::optional<std::uint32_t> choose(Time now, IsReady is_ready) const {
        return m_shares.choose(
            [&](std::uint32_t line) { return m_next_turns[line] <= now && is_ready(line); });
    }

    /// When its rate limit lets the line have a turn.
    Time next_turn(std::uint32_t line) const { return m_next_turns[line]; }

    void start(std::uint32_t line) {
        // Or a line whose turns only fetch would never give way.
        constexpr std::uint32_t kLeastBytes = 16;
        m_shares.start(line);
        m_shares.charge(line, kLeastBytes);
    }

    void charge(std::uint32_t line, std::uint32_t bytes, Time now) {
        m_shares.charge(line, bytes);
        if (const std::optional<Rate> limit = m_functions.rate_limit_of(line); limit && bytes > 0) {
            // It may make up for the time that a turn takes, or the pipeline would lower its rate.
            constexpr Time kSlack = Time::us(1);
            m_next_turns[line] = std::max(m_next_turns[line], std::max(now, kSlack) - kSlack) +
                                 limit->time_for(bytes);
        }
    }

private:
    const FunctionParameters& m_functions;
    FairShares m_shares;
    std::vector<Time> m_next_turns;
};

}  // namespace hcasim::hca
