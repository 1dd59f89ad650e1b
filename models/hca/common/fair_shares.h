#pragma once

#include "models/hca/functions.h"

namespace hcasim::hca {

/// Start-time fair queueing among the lines of an adapter's functions.
class FairShares {
public:
    explicit FairShares(const FunctionParameters& functions)
        : m_functions(functions), m_served(functions.lines()) {}

    /// Of the lines that are ready, the one that has had least for its share.
    template <class IsReady>
    std::optional<std::uint32_t> choose(IsReady is_ready) const {
        std::optional<std::uint32_t> best;
        for (std::uint32_t line = 0; line < m_served.size(); ++line) {
            if ((!best || m_served[line] < m_served[*best]) && is_ready(line)) {
                best = line;
            }
        }
        return best;
    }

    /// The line has been chosen. One that was idle has saved nothing up.
    void start(std::uint32_t line) {
        m_virtual_time = std::max(m_served[line], m_virtual_time);
        m_served[line] = m_virtual_time;
    }

    void charge(std::uint32_t line, std::uint32_t bytes) {
        m_served[line] += bytes * kResolution / m_functions.share_of(line);
    }

private:
    static constexpr std::uint64_t kResolution = 256;

    const FunctionParameters& m_functions;
    /// Bytes, divided by the line's share.
    std::vector<std::uint64_t> m_served;
    std::uint64_t m_virtual_time = 0;
};

}  // namespace hcasim::hca
