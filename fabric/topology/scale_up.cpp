#include "fabric/topology/scale_up.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/base/error.h"

namespace hcasim::fabric {

void plan_scale_up(Topology& topology, const std::vector<ScaleUpLink>& links) {
    if (links.empty()) {
        return;
    }
    std::vector<std::set<std::uint32_t>> nvswitches(topology.host_count());
    std::vector<std::uint64_t> rates(topology.host_count());
    ScaleUpPlan plan{.gpus = 0, .links = links.size()};
    for (const ScaleUpLink& link : links) {
        nvswitches[link.host].insert(link.nvswitch);
        rates[link.host] += link.rate.bits_per_second();
        plan.latency = std::max(plan.latency, link.latency * 2);
    }
    while (plan.gpus < topology.host_count() && nvswitches[plan.gpus] == nvswitches[0]) {
        ++plan.gpus;
    }
    std::set<std::uint32_t> taken;
    for (std::uint32_t host = 0; host < topology.host_count(); ++host) {
        const std::set<std::uint32_t>& own = nvswitches[host];
        const auto is_new = [&taken](std::uint32_t nvswitch) {
            return taken.insert(nvswitch).second;
        };
        const bool fits = host % plan.gpus == 0 ? !own.empty() && std::ranges::all_of(own, is_new)
                                                : own == nvswitches[host - 1];
        if (!fits) {
            throw InputError(fmt::format(
                "the NVSwitches of {} do not fit: each server must be {} consecutive GPUs with "
                "NVSwitches of their own, as the first is",
                topology.host_name(host), plan.gpus));
        }
    }
    const auto [slowest, fastest] = std::ranges::minmax(rates);
    plan.rate = Rate{slowest};
    topology.scale_up = plan;
    topology.notes.push_back(fmt::format(
        "its NVSwitches make servers of {} GPUs, at {} each way{} and {} apart. These are the "
        "defaults of server.gpus, scale_up.rate and scale_up.latency",
        plan.gpus, to_string(plan.rate),
        slowest < fastest ? ", which is the slowest GPU's rate," : "", readable(plan.latency)));
}

}  // namespace hcasim::fabric
