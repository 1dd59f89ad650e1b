#include <fmt/format.h>

#include "fabric/checks/parts.h"
#include "fabric/plan/round_trip.h"

namespace hcasim::fabric {
namespace {

void check_timeout(const Plan& plan, const Usage& usage, std::vector<Finding>& findings) {
    constexpr Time kTimeoutUnit = Time::ns(4096);
    // For the adapters, and for queues.
    constexpr std::int64_t kMargin = 8;
    const RoundTrip trip = longest_round_trip(plan, usage.hosts);
    if (!usage.ack_timeout || *usage.ack_timeout > trip.time) {
        return;
    }
    int exponent = 1;
    while (kTimeoutUnit * (std::int64_t{1} << exponent) < trip.time * kMargin) {
        ++exponent;
    }
    findings.push_back(
        {true,
         "ack_timeout",
         fmt::format("the ACK timeout is {}, and a round trip from {} to {} takes {}",
                     readable(*usage.ack_timeout), plan.topology.host_name(trip.first_host),
                     plan.topology.host_name(trip.second_host), readable(trip.time)),
         plan.topology.name_of(CableEnd::host(trip.first_host)),
         {"--set", fmt::format("transport.timeout={}", exponent)}});
}

void check_reach(const Plan& plan, std::vector<Finding>& findings) {
    const MediaParameters& media = plan.parameters.media;
    for (std::uint32_t index = 0; index < plan.topology.cables.size(); ++index) {
        const Cable& cable = plan.topology.cables[index];
        if (media.choice_for(cable) == Medium::lumped || !cable.is_used() || cable.is_inner) {
            continue;
        }
        const CablePlan own = plan.cable_plan(index, plan.initial_changes);
        for (const Medium end : own.media) {
            if (own.metres > media.of(end).reach_metres) {
                const std::string port = plan.topology.name_of(cable.first);
                findings.push_back(
                    {true, "reach",
                     fmt::format("the cable at {} is {:g} m long, and {} reaches {:g} m", port,
                                 own.metres, kMediumNames[static_cast<std::size_t>(end)],
                                 media.of(end).reach_metres),
                     port});
                return;
            }
        }
    }
}

}  // namespace

std::vector<Finding> check(const Plan& plan, const Usage& usage, bool thorough) {
    std::vector<Finding> findings;
    check_routing(plan, thorough, findings);
    if (plan.is_ethernet()) {
        check_ethernet(plan, usage, findings);
    } else {
        check_infiniband(plan, usage, findings);
    }
    check_timeout(plan, usage, findings);
    check_reach(plan, findings);
    // A run looks at its own pairs.
    for (std::uint32_t host = 1; thorough && host < usage.hosts; ++host) {
        if (const std::optional<std::string> why = plan.why_unreachable(0, host)) {
            findings.push_back({true, "layer2", *why, "", {"--set", "fabric.layer2=fabric"}});
            break;
        }
    }
    if (plan.parameters.routing != Routing::fixed && !usage.selective) {
        findings.push_back(
            {false,
             "reordering",
             "go-back-N resends whenever packets overtake each other, as this routing lets them",
             "",
             {"--recovery", "selective"}});
    }
    return findings;
}

}  // namespace hcasim::fabric
