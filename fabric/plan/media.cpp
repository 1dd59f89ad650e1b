#include "fabric/plan/media.h"

#include <fmt/format.h>

#include "models/base/parameters.h"

namespace hcasim::fabric {

void MediaParameters::declare(ParameterTable& table) {
    const std::vector<std::string> names(kMediumNames.begin(), kMediumNames.end());
    table.add_choice(
        "media.cables", medium, names,
        "What cables are made of. auto is copper as far as it reaches, and then pluggable. "
        "lumped is counted as auto, and adds no latency or errors");
    table.add({"media.uplinks", "The same for the cables between switches",
               fmt::format("same, {}", fmt::join(names, ", ")),
               [this, names] {
                   return ParameterValue{uplinks ? names[static_cast<std::size_t>(*uplinks)]
                                                 : "same"};
               },
               [this, names](std::string_view text) {
                   uplinks = equal_ignoring_case(trimmed(text), "same")
                                 ? std::nullopt
                                 : std::optional(static_cast<Medium>(choose(text, names)));
               }});
    table.add("media.uplink_metres", uplink_metres, {0, 100'000},
              "Their length. auto is link.cable_metres");
    const Range<double> watts{0, 10'000};
    const Range<double> price{0, 1e12};
    for (std::size_t index = 0; index < properties.size(); ++index) {
        const std::string key = fmt::format("media.{}.", names[index]);
        MediumProperties& own = properties[index];
        table.add(key + "reach", own.reach_metres, {0, 100'000}, "In metres");
        table.add(key + "latency", own.latency, {Time{}, Time::us(100)}, "Added at each end");
        table.add(key + "raw_ber", own.raw_bit_error_rate, {0, 0.5},
                  "Before correction, where link.fec models that");
        table.add(key + "ber", own.bit_error_rate, {0, 0.5}, "After correction, with lumped FEC");
        table.add(key + "power", own.watts_per_100g, watts, "Watts at each end, for each 100G");
    }
    table.add("power.switch", switch_watts_per_100g, watts,
              "Watts for each 100G of a switch chip's ports, cabled or not, without optics");
    table.add("power.adapter", adapter_watts, watts, "Watts of an adapter, without optics");
    table.add("price.switch", switch_price, price, "Of one, in any currency");
    table.add("price.adapter", adapter_price, price, "Of one");
    table.add("price.cable", cable_price, price, "Of one fibre. Copper has only its own price");
    for (std::size_t index = 0; index < properties.size(); ++index) {
        table.add("price." + names[index], properties[index].price, price,
                  index == 0 ? "Of one whole cable" : "Of one transceiver");
    }
}

std::array<Medium, 2> MediaParameters::ends_of(const Cable& cable, double metres) const {
    Medium chosen = choice_for(cable);
    if (chosen >= Medium::automatic) {
        chosen = metres <= of(Medium::copper).reach_metres ? Medium::copper : Medium::pluggable;
    }
    const auto at = [chosen](CableEnd end) {
        return chosen == Medium::copackaged && !end.is_switch() ? Medium::pluggable : chosen;
    };
    return {at(cable.first), at(cable.second)};
}

}  // namespace hcasim::fabric
