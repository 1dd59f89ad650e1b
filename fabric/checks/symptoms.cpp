#include "fabric/checks/symptoms.h"

#include <fmt/format.h>

namespace hcasim::fabric {
namespace {

/// A host that is only slow resumes its sender far sooner.
constexpr Time kStormPause = Time::ms(1);

void add_blocking(const Network& network, std::vector<Finding>& found) {
    const Topology& topology = network.plan().topology;
    std::uint64_t total = 0;
    std::uint32_t worst = 0;
    for (std::uint32_t node = 0; node < topology.switch_count(); ++node) {
        const std::uint64_t count = network.switch_at(node).counters().head_of_line_blocked;
        total += count;
        worst = count > network.switch_at(worst).counters().head_of_line_blocked ? node : worst;
    }
    if (total == 0) {
        return;
    }
    const Switch::Victim& victim = network.switch_at(worst).victim();
    const std::string port = topology.name_of(CableEnd::at(worst, victim.input));
    found.push_back(
        {false, "head_of_line_blocking",
         fmt::format("head-of-line blocking: {} packets whose own way was free came through a port "
                     "that was pausing for others, such as from {} to {} through {}",
                     with_commas(total), topology.host_name(victim.source),
                     topology.host_name(victim.destination), port),
         port});
}

void add_storms(const Network& network, std::vector<Finding>& found) {
    constexpr std::size_t kMostNamed = 8;
    const Topology& topology = network.plan().topology;
    std::size_t named = 0;
    for (const auto& [queue, history] : network.pause_watch().histories()) {
        const auto [end, priority] = queue;
        const CableEnd peer = network.switch_at(end.node).cable(end.port)->far_from(end.node);
        const Time longest =
            std::max(history.longest, history.paused ? network.now() - history.since : Time{});
        if (peer.is_host() && (longest >= kStormPause || history.times_given_up > 0) &&
            named++ < kMostNamed) {
            found.push_back(
                {false, "pause_storm",
                 fmt::format("pause storm: {} kept {} paused on priority {} {}",
                             topology.host_name(peer.node), topology.name_of(end), priority,
                             history.paused ? "to the end" : "for " + readable(longest)),
                 topology.name_of(end)});
        }
    }
}

void add_watchdog(const Network& network, std::vector<Finding>& found) {
    const PauseWatch& watch = network.pause_watch();
    if (!watch.deadlock().empty()) {
        found.push_back(
            {false, "pfc_deadlock",
             fmt::format("PFC deadlock, which the watchdog broke: {} -> {}",
                         fmt::join(watch.deadlock(), " -> "), watch.deadlock().front())});
    }
    std::vector<std::string> ports;
    std::uint64_t dropped = 0;
    std::optional<CableEnd> last;
    for (const auto& [queue, history] : watch.histories()) {
        if (history.times_given_up > 0 && last != queue.first) {
            last = queue.first;
            ports.push_back(network.plan().topology.name_of(queue.first));
            dropped += network.port_at(queue.first)->counters().pfc_watchdog_discards;
        }
    }
    if (!ports.empty()) {
        const std::string others = fmt::format(" and {} other ports", ports.size() - 1);
        found.push_back(
            {false, "pfc_watchdog",
             fmt::format("the PFC watchdog dropped {} packets at {}{}", with_commas(dropped),
                         ports.front(), ports.size() > 1 ? others : ""),
             ports.front()});
    }
}

}  // namespace

std::vector<Finding> find_symptoms(const Network& network) {
    std::vector<Finding> found;
    add_storms(network, found);
    add_watchdog(network, found);
    add_blocking(network, found);
    return found;
}

}  // namespace hcasim::fabric
