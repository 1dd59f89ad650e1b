#include "fabric/plan/inventory.h"

#include "fabric/plan/chips.h"

namespace hcasim::fabric {

void Inventory::add(const Plan& plan, std::uint32_t hosts) {
    const MediaParameters& media = plan.parameters.media;
    const auto buy = [this](double count, double price, std::string_view part) {
        cost += count * price;
        if (price == 0) {
            unpriced.insert("price." + std::string(part));
        }
    };
    for (const Chips& chips : chips_of(plan)) {
        switches += chips.count;
        switch_watts += chips.gbps / 100 * media.switch_watts_per_100g;
        buy(static_cast<double>(chips.count), media.switch_price, "switch");
    }
    adapters += hosts;
    adapter_watts += hosts * media.adapter_watts;
    buy(hosts, media.adapter_price, "adapter");
    const auto is_present = [&plan, hosts](CableEnd end) {
        return end.is_switch() || (end.is_host() && plan.topology.adapter_of(end.node) < hosts);
    };
    for (std::uint32_t index = 0; index < plan.topology.cables.size(); ++index) {
        const Cable& cable = plan.topology.cables[index];
        if (!is_present(cable.first) || !is_present(cable.second) || cable.is_inner) {
            continue;
        }
        const CablePlan own = plan.cable_plan(index, plan.initial_changes);
        const double hundreds = static_cast<double>(own.rate.bits_per_second()) / 100e9;
        ++cables;
        const bool is_copper = own.media[0] == Medium::copper;
        buy(1, is_copper ? media.of(Medium::copper).price : media.cable_price,
            is_copper ? "copper" : "cable");
        for (const Medium end : own.media) {
            ++ends[static_cast<std::size_t>(end)];
            transceiver_watts += hundreds * media.of(end).watts_per_100g;
            if (end != Medium::copper) {
                buy(1, media.of(end).price, kMediumNames[static_cast<std::size_t>(end)]);
            }
        }
    }
}

}  // namespace hcasim::fabric
