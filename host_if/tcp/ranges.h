#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace hcasim::host::tcp {

/// Bytes of a stream, from `begin` up to `end`.
struct Block {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    bool operator==(const Block&) const = default;
};

/// A set of a stream's bytes, kept as contiguous runs.
class Ranges {
public:
    bool empty() const { return m_ends.empty(); }
    /// The end of the last run. The set must not be empty.
    std::uint64_t highest() const { return m_ends.rbegin()->second; }

    /// Adds a block, and returns the contiguous run that it is now part of.
    Block add(Block block) {
        auto next = m_ends.upper_bound(block.begin);
        if (next != m_ends.begin() && std::prev(next)->second >= block.begin) {
            --next;
        }
        for (; next != m_ends.end() && next->first <= block.end; next = m_ends.erase(next)) {
            block = {std::min(block.begin, next->first), std::max(block.end, next->second)};
        }
        m_ends.emplace(block.begin, block.end);
        return block;
    }

    /// Forgets the runs that end at or before `end`.
    void drop_until(std::uint64_t end) {
        while (!empty() && m_ends.begin()->second <= end) {
            m_ends.erase(m_ends.begin());
        }
    }

    /// The first byte at or after `from` that is not in the set.
    std::uint64_t first_gap(std::uint64_t from) const {
        const auto next = m_ends.upper_bound(from);
        return next == m_ends.begin() ? from : std::max(from, std::prev(next)->second);
    }

    std::uint64_t missing_of(Block block) const {
        std::uint64_t missing = block.end - std::min(block.begin, block.end);
        for (const auto& [begin, end] : m_ends) {
            const std::uint64_t last = std::min(end, block.end);
            missing -= last - std::min(std::max(begin, block.begin), last);
        }
        return missing;
    }

private:
    /// Each run's end, by its beginning. No two runs touch.
    std::map<std::uint64_t, std::uint64_t> m_ends;
};

}  // namespace hcasim::host::tcp
