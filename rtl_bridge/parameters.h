#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/base/time.h"
#include "rtl_bridge/stage.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::rtl {

/// Some hosts, as `auto`, `all`, or a list such as `0,8-11`.
class HostChoice {
public:
    HostChoice() = default;
    /// Throws InputError.
    explicit HostChoice(std::string_view text);

    std::string text() const;
    /// In ascending order. Throws InputError if it names one that a run of so many lacks.
    std::set<std::uint32_t> among(std::uint32_t hosts) const;

private:
    bool m_all = false;
    /// The first and last of each. With none, the first two hosts.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> m_ranges;
};

struct Parameters {
    std::set<Stage> blocks;
    HostChoice hosts;
    bool lockstep = false;
    std::optional<Time> cycle;
    double back_pressure = 0;
    Time waves_from;
    std::optional<Time> waves_until;

    void declare(ParameterTable& table);
    /// Throws InputError.
    void validate() const;
};

}  // namespace hcasim::rtl
