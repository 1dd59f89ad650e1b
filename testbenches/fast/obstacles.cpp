#include "testbenches/fast/obstacles.h"

#include "fabric/plan/round_trip.h"

namespace hcasim::bench {
namespace {

/// A flow reaches all its queues at once, which is true enough only over short cables.
constexpr Time kLongestRoundTrip = Time::us(25);
/// With later feedback DCQCN overshoots, and just how far decides how long it takes to recover.
constexpr Time kLongestRoundTripOfDcqcn = Time::us(12);
constexpr double kLeastShareOfOneQp = 0.97;

bool may_drop(const Config& config, const fabric::Plan& plan) {
    const link::Parameters& link = plan.link;
    if (link.framing.is_uet()) {
        return link.pfc || !plan.congestion.uet.trimming || !plan.congestion.uses_nscc();
    }
    if (!plan.is_ethernet()) {
        return false;
    }
    const link::LaneMask used = link::lane_bit(link.priority_of(*config.markings().begin()));
    if ((link.lossless() & used) == 0 || link.dcb.mtu ||
        plan.parameters.switches.watchdog.detection != Time{}) {
        return true;
    }
    for (std::uint32_t node = 0; node < plan.topology.switch_count(); ++node) {
        const fabric::BufferPlan buffer = fabric::plan_buffer(plan, node);
        const auto lacks_headroom = [](const fabric::PortBuffer& port) {
            return port.headroom < port.headroom_needed;
        };
        if (buffer.headroom_pool < buffer.headrooms ||
            std::ranges::any_of(buffer.ports, lacks_headroom)) {
            return true;
        }
    }
    return false;
}

bool window_may_bind(const Config& config, const AdapterProbe& probe, Time round_trip) {
    const hca::CoreParameters& core = config.hca.core;
    const double window = std::min(core.window, core.selective_window.value_or(core.window));
    const double in_flight =
        probe.adapter.one_way_rate * (round_trip.in_ns() + probe.adapter.round_trip);
    return window * config.hca.link.mtu < in_flight ||
           probe.rate_of_one < kLeastShareOfOneQp * probe.adapter.one_way_rate;
}

bool is_slower_than_its_link(const Config& config, const AdapterProbe& probe) {
    // The rest of a link's time goes to headers and ACKs.
    constexpr double kLeastShare = 0.94;
    const double link = static_cast<double>(config.hca.link.rate.bits_per_second()) / 8e9;
    return probe.adapter.two_way_rate < kLeastShare * link;
}

}  // namespace

const char* obstacle_to_flows(const Config& config, const fabric::Plan& plan,
                              std::span<traces::Job* const> jobs, std::uint32_t hosts,
                              const AdapterProbe* probe) {
    const fabric::Routing routing = plan.parameters.routing;
    const Time round_trip = fabric::longest_round_trip(plan, config.own_hosts(hosts)).time;
    const auto uses_sharp = [](const traces::Job* job) {
        return job->nccl && !job->nccl->connections().groups().empty();
    };
    const auto stalls = [](const fabric::Change& change) {
        return change.stalled != fabric::kNone;
    };
    const auto obstacles = std::to_array<std::pair<bool, const char*>>({
        {config.islands.is_mixed, "the cluster has two fabrics"},
        {config.hca.core.ports > 1, "adapters have several ports"},
        {!config.background.pairs.empty(), "there is background traffic"},
        {std::ranges::any_of(jobs, uses_sharp), "switches reduce"},
        {!config.class_levels.empty(), "operations have traffic classes"},
        {!fabric::FlowRate::knows(plan.congestion), "flows do not know this congestion control"},
        {round_trip > (plan.congestion.signals().notifications ? kLongestRoundTripOfDcqcn
                                                               : kLongestRoundTrip),
         "the cables are long"},
        {may_drop(config, plan), "a queue may overflow"},
        {std::ranges::any_of(plan.changes, stalls), "a host stalls"},
        {routing == fabric::Routing::flowlet, "flows have no flowlets"},
        {routing != fabric::Routing::fixed && config.policy.recovery != HCA_SELECTIVE,
         "packets that overtake each other are sent again"},
        {config.overrides.groups().size() > 1 || !config.overrides.keys_of(0).empty() ||
             !plan.parameters.switch_rules.empty(),
         "some hosts or switches have settings of their own"},
        {config.pcie_switch.adapters > 1, "adapters share a PCIe switch"},
        {config.hca.stages || config.hca.core.arbiter_factory, "the adapter has another's parts"},
        {probe == nullptr, "a trial with packets failed"},
        {probe != nullptr && config.explain && is_slower_than_its_link(config, *probe),
         "--explain needs them to say what holds the adapters back"},
        {probe != nullptr && window_may_bind(config, *probe, round_trip),
         "one QP cannot fill its adapter"},
    });
    const auto* const first =
        std::ranges::find(obstacles, true, &std::pair<bool, const char*>::first);
    return first == obstacles.end() ? nullptr : first->second;
}

}  // namespace hcasim::bench
