#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace hcasim {

class ParameterTable;

/// A set of hosts as the user writes it: `auto`, `all`, or a list such as `0,8-11`.
class HostChoice {
public:
    HostChoice() = default;
    /// Parses the user's text. Throws InputError.
    explicit HostChoice(std::string_view text);

    void declare(ParameterTable& table, const std::string& key, const std::string& help);
    std::string text() const;
    /// The chosen hosts in a run of `hosts` hosts. Throws InputError, naming `key`, if one of them
    /// does not exist.
    std::set<std::uint32_t> among(std::uint32_t hosts, std::string_view key) const;

private:
    bool m_all = false;
    /// The first and last host of each range. Empty for `all` and for `auto` (hosts 0 and 1).
    std::vector<std::pair<std::uint64_t, std::uint64_t>> m_ranges;
};

}  // namespace hcasim
