#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace hcasim {

class ParameterTable;

/// Some hosts, as `auto`, `all`, or a list such as `0,8-11`.
class HostChoice {
public:
    HostChoice() = default;
    /// Throws InputError.
    explicit HostChoice(std::string_view text);

    void declare(ParameterTable& table, const std::string& key, const std::string& help);
    std::string text() const;
    /// In ascending order. Throws InputError, for that key, if it names one that a run of so many
    /// lacks.
    std::set<std::uint32_t> among(std::uint32_t hosts, std::string_view key) const;

private:
    bool m_all = false;
    /// The first and last of each. With none, the first two hosts.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> m_ranges;
};

}  // namespace hcasim
