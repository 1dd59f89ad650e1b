#pragma once

#include <optional>
#include <string>

#include "models/link/port_tables.h"
#include "models/link/vl_arbiter.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::fabric {

/// The SL-to-VL and VL arbitration tables for one kind of port. An empty field falls back on
/// QosParameters::all.
struct QosSettings {
    std::optional<std::uint32_t> high_limit;
    std::vector<link::VlWeight> high;
    std::vector<link::VlWeight> low;
    std::optional<link::SlToVl> sl_to_vl;

    void declare(ParameterTable& table, const std::string& section, const std::string& ports);
};

/// InfiniBand's QoS settings, named as in OpenSM. VLs are taken modulo the link's number of VLs.
struct QosParameters {
    QosSettings all;
    QosSettings adapters;
    QosSettings switches;
    bool exact_weights = true;

    void declare(ParameterTable& table);

    bool is_set() const;
    link::SlToVl sl_to_vl(bool on_switch, std::uint32_t lanes) const;
    /// The VL arbitration tables of a switch's or an adapter's port. Empty for plain round robin.
    std::optional<link::VlTables> arbitration(bool on_switch, std::uint32_t lanes) const;
};

}  // namespace hcasim::fabric
