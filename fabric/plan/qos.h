#pragma once

#include <optional>
#include <string>

#include "models/link/port_tables.h"
#include "models/link/vl_arbiter.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::fabric {

/// The tables for some kind of port. What is empty is left to a more general kind.
struct QosSettings {
    std::optional<std::uint32_t> high_limit;
    std::vector<link::VlWeight> high;
    std::vector<link::VlWeight> low;
    std::optional<link::SlToVl> sl_to_vl;

    void declare(ParameterTable& table, const std::string& section, const std::string& ports);
};

/// Named as in OpenSM. A VL beyond the link's last stands for its remainder.
struct QosParameters {
    QosSettings all;
    QosSettings adapters;
    QosSettings switches;
    bool exact_weights = true;

    void declare(ParameterTable& table);

    bool is_set() const;
    link::SlToVl sl_to_vl(bool on_switch, std::uint32_t lanes) const;
    /// Empty for plain round robin.
    std::optional<link::VlTables> arbitration(bool on_switch, std::uint32_t lanes) const;
};

}  // namespace hcasim::fabric
