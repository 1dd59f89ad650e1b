#include "fabric/plan/inventory.h"

#include "fabric/plan/chips.h"

namespace hcasim::fabric {

void Inventory::add(const Plan& plan, std::uint32_t hosts) {
    const MediaParameters& media = plan.parameters.media;
    for (const Chips& chips : chips_of(plan)) {
        switches += chips.count;
        switch_watts += chips.gbps / 100 * media.switch_watts_per_100g;
        cost += static_cast<double>(chips.count) * media.switch_price;
    }
    adapters += hosts;
    adapter_watts += hosts * media.adapter_watts;
    cost += hosts * media.adapter_price;
    const auto is_present = [hosts](CableEnd end) {
        return end.is_switch() || (end.is_host() && end.node < hosts);
    };
    for (std::uint32_t index = 0; index < plan.topology.cables.size(); ++index) {
        const Cable& cable = plan.topology.cables[index];
        if (!is_present(cable.first) || !is_present(cable.second)) {
            continue;
        }
        const CablePlan own = plan.cable_plan(index, plan.initial_changes);
        const double hundreds = static_cast<double>(own.rate.bits_per_second()) / 100e9;
        ++cables;
        cost += own.media[0] == Medium::copper ? media.of(Medium::copper).price : media.cable_price;
        for (const Medium end : own.media) {
            ++ends[static_cast<std::size_t>(end)];
            transceiver_watts += hundreds * media.of(end).watts_per_100g;
            cost += end == Medium::copper ? 0 : media.of(end).price;
        }
    }
}

}  // namespace hcasim::fabric
