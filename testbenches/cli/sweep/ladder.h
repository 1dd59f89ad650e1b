#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim::cli {

/// The values that a search chooses among, from the cheapest to the most generous.
class Ladder {
public:
    /// Takes `A..B`, which steps by the smaller of their units, or a list. Throws InputError.
    explicit Ladder(std::string_view text);

    std::uint64_t size() const;
    std::string at(std::uint64_t rung) const;

private:
    std::vector<std::string> m_list;
    std::uint64_t m_first = 0;
    std::uint64_t m_last = 0;
    std::string m_unit;
};

}  // namespace hcasim::cli
