#include "fabric/plan/qos.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim::fabric {
namespace {

void add_weights(ParameterTable& table, const std::string& key, std::vector<link::VlWeight>& field,
                 const std::string& help) {
    const auto get = [&field] {
        std::string text;
        for (const link::VlWeight entry : field) {
            text += fmt::format("{}{}:{}", text.empty() ? "" : ",", entry.vl, entry.weight);
        }
        return ParameterValue{text.empty() ? "auto" : text};
    };
    const auto set = [&field](std::string_view text) {
        std::vector<link::VlWeight> weights;
        if (!is_auto(text)) {
            for (const auto& [vl, weight] :
                 parse_pairs(text, link::kMostVirtualLanes - 1, 255, link::VlTables::kMostEntries,
                             "VL:WEIGHT")) {
                weights.push_back(
                    {static_cast<std::uint8_t>(vl), static_cast<std::uint8_t>(weight)});
            }
        }
        field = weights;
    };
    table.add({key, help, "auto, or up to 64 of VL:WEIGHT with commas", get, set});
}

/// As in OpenSM, SLs that are left out get VL0.
link::SlToVl parse_sl_to_vl(std::string_view text) {
    std::vector<std::string_view> parts = split(text, ',');
    parts.resize(parts.size() - (parts.size() > 1 && parts.back().empty() ? 1 : 0));
    link::SlToVl table{};
    for (std::size_t level = 0; level < parts.size(); ++level) {
        if (level >= table.size() || parse_count(parts[level]) > link::kManagementLane) {
            throw InputError(quote(text) + " is not up to 16 VLs from 0 to 15");
        }
        table.at(level) = static_cast<std::uint8_t>(parse_count(parts[level]));
    }
    return table;
}

}  // namespace

void QosSettings::declare(ParameterTable& table, const std::string& section,
                          const std::string& ports) {
    const auto get = [this] {
        return ParameterValue{sl_to_vl ? fmt::format("{}", fmt::join(*sl_to_vl, ",")) : "auto"};
    };
    const auto set = [this](std::string_view text) {
        sl_to_vl = is_auto(text) ? std::nullopt : std::optional{parse_sl_to_vl(text)};
    };
    const auto help = [&ports](const std::string& general) {
        return ports.empty() ? general : fmt::format("The same, for {} only", ports);
    };
    table.add({section + ".sl2vl",
               help("The VL of each SL. 15 drops it. auto is the SL modulo link.lanes"),
               "auto, or up to 16 VLs with commas", get, set});
    add_weights(table, section + ".vlarb_high", high,
                help("The high-priority arbitration table, in blocks of 64 bytes"));
    add_weights(table, section + ".vlarb_low", low,
                help("The low-priority one. With neither, VLs take turns packet by packet"));
    table.add(section + ".high_limit", high_limit, {0, 255},
              help("Units of 4 KiB that the high table may send before the low one gets a packet. "
                   "255 is no limit, and auto is 0"));
}

void QosParameters::declare(ParameterTable& table) {
    all.declare(table, "qos", "");
    table.add("qos.exact_weights", exact_weights,
              "What a packet takes beyond its entry's weight counts against the next turn. Off "
              "rounds each turn up to whole packets");
    adapters.declare(table, "qos_ca", "adapters");
    switches.declare(table, "qos_swe", "switches");
}

bool QosParameters::is_set() const {
    return all.sl_to_vl || adapters.sl_to_vl || switches.sl_to_vl || arbitration(false, 1) ||
           arbitration(true, 1);
}

link::SlToVl QosParameters::sl_to_vl(bool on_switch, std::uint32_t lanes) const {
    link::SlToVl table = (on_switch ? switches : adapters)
                             .sl_to_vl.value_or(all.sl_to_vl.value_or(link::sl_modulo(lanes)));
    for (std::uint8_t& lane : table) {
        lane = lane == link::kManagementLane ? lane : static_cast<std::uint8_t>(lane % lanes);
    }
    return table;
}

std::optional<link::VlTables> QosParameters::arbitration(bool on_switch,
                                                         std::uint32_t lanes) const {
    const QosSettings& own = on_switch ? switches : adapters;
    link::VlTables tables{
        own.high.empty() ? all.high : own.high, own.low.empty() ? all.low : own.low,
        static_cast<std::uint8_t>(own.high_limit.value_or(all.high_limit.value_or(0)))};
    for (std::vector<link::VlWeight>* table : {&tables.high, &tables.low}) {
        for (link::VlWeight& entry : *table) {
            entry.vl = static_cast<std::uint8_t>(entry.vl % lanes);
        }
    }
    return tables.high.empty() && tables.low.empty() ? std::nullopt : std::optional{tables};
}

}  // namespace hcasim::fabric
