#include "testbenches/cluster/synchroniser.h"

#include <utility>

namespace hcasim::bench {
namespace {

/// Each item in a MessageBuffer starts with a remote link's number, or with one of these marks.
constexpr std::uint32_t kEventFollows = ~0U;
constexpr std::uint32_t kStandingFollows = ~0U - 1;

}  // namespace

Synchroniser::Synchroniser(const MpiWorld& world, const Partitioning& partitioning,
                           Cluster& cluster, Workload& workload)
    : m_world(world),
      m_partitioning(partitioning),
      m_cluster(cluster),
      m_workload(workload),
      m_outgoing(world.size()),
      m_incoming(world.size()) {
    fabric::Network& network = cluster.fabric().network();
    for (const fabric::Cable& cable : cluster.plan().topology.cables) {
        if (!cable.joins_switches() ||
            partitioning.switches[cable.first.node] == partitioning.switches[cable.second.node]) {
            continue;
        }
        for (const auto& [from, to] :
             {std::pair(cable.first, cable.second), std::pair(cable.second, cable.first)}) {
            link::Port& sender = *network.port_at(from);
            sender.cut(m_remote_links.emplace_back(m_remote_links.size(), sender,
                                                   m_outgoing[partitioning.switches[to.node]],
                                                   m_earliest_sent, network.pool()));
        }
    }
}

/// Exchanges packets and remote events with every MPI rank, and returns their combined standing.
Synchroniser::Standing Synchroniser::swap(Standing own) {
    using traces::RemoteEvent;
    own.next =
        std::min(m_cluster.calendar().next_time(), std::exchange(m_earliest_sent, Time::never()));
    for (const RemoteEvent& event : m_workload.take_remote_events()) {
        if (event.kind == RemoteEvent::Kind::trigger) {
            own.next = std::min(own.next, event.time);
        }
        for (std::uint32_t process = 0; process < m_world.size(); ++process) {
            // Firings are counted in order of time, so a trigger goes to its own MPI rank too.
            const bool is_for_all =
                process != m_world.own() || event.kind == RemoteEvent::Kind::trigger;
            if (event.host == RemoteEvent::kEveryHost
                    ? is_for_all
                    : m_partitioning.hosts[event.host] == process) {
                m_outgoing[process].put(kEventFollows, event);
            }
        }
    }
    for (MessageBuffer& buffer : m_outgoing) {
        buffer.put(kStandingFollows, own);
    }
    m_world.exchange(m_outgoing, m_incoming);

    Standing all;
    std::vector<RemoteEvent> events;
    for (MessageBuffer& buffer : m_incoming) {
        for (std::uint32_t what = 0; (what = buffer.next<std::uint32_t>()) != kStandingFollows;) {
            what == kEventFollows ? events.push_back(buffer.next<RemoteEvent>())
                                  : m_remote_links[what].unpack(buffer);
        }
        const auto theirs = buffer.next<Standing>();
        all = {std::min(all.next, theirs.next), all.is_interrupted || theirs.is_interrupted,
               std::min(all.failed_at, theirs.failed_at)};
    }
    m_workload.hear(events);
    return all;
}

bool Synchroniser::run_until(Time limit, bool& is_interrupted) {
    Standing own;
    std::string failure;
    while (true) {
        own.is_interrupted = is_interrupted;
        const Standing all = swap(own);
        if (all.failed_at != Time::never()) {
            const std::vector<std::string> causes =
                m_world.gather_values(own.failed_at == all.failed_at ? failure : "");
            align();
            throw SimulationError(*std::ranges::find_if_not(causes, &std::string::empty));
        }
        is_interrupted = all.is_interrupted;
        if (is_interrupted || all.next == Time::never() || all.next > limit) {
            return all.next != Time::never();
        }
        try {
            const Time lookahead = std::max(m_partitioning.lookahead, m_least_lookahead);
            m_cluster.kernel().run_entries_until(
                std::min(limit, all.next + lookahead - Time::ps(1)));
        } catch (const SimulationError& error) {
            own.failed_at = m_cluster.calendar().now();
            failure = error.what();
        }
    }
}

void Synchroniser::align(Time least) {
    Calendar& calendar = m_cluster.calendar();
    const Time latest = std::max(least, std::ranges::max(m_world.gather_values(calendar.now())));
    if (latest < calendar.next_time()) {
        m_cluster.kernel().run_until(latest);
        ++m_own_entries;
    }
}

void Synchroniser::merge() {
    if (std::exchange(m_has_merged, true)) {
        return;
    }
    fabric::Network& network = m_cluster.fabric().network();
    MessageBuffer own;
    own.put(m_cluster.counters(), m_cluster.packets_in_flight());
    m_workload.pack(own);
    network.pack_findings(own);
    std::vector<MessageBuffer> all = m_world.gather(own);
    for (std::uint32_t process = 0; process < all.size(); ++process) {
        if (process != m_world.own()) {
            auto counters = all[process].next<ClusterCounters>();
            // merge_findings() brings the switches' counters, switch by switch.
            counters.fabric.switches = {};
            m_cluster.add_elsewhere(counters, all[process].next<std::size_t>());
            m_workload.merge(all[process]);
            network.merge_findings(all[process]);
        }
    }
}

}  // namespace hcasim::bench
