#include "testbenches/cluster/synchroniser.h"

#include <utility>

namespace hcasim::bench {
namespace {

/// In a parcel, in place of a crossing's number.
constexpr std::uint32_t kNoticeFollows = ~0U;
constexpr std::uint32_t kStandingFollows = ~0U - 1;

}  // namespace

Teamwork::Teamwork(const Team& team, const Division& division, Cluster& cluster, Workload& workload)
    : m_team(team),
      m_division(division),
      m_cluster(cluster),
      m_workload(workload),
      m_outgoing(team.size()),
      m_incoming(team.size()) {
    fabric::Network& network = cluster.fabric().network();
    for (const fabric::Cable& cable : cluster.plan().topology.cables) {
        if (!cable.joins_switches() ||
            division.switches[cable.first.node] == division.switches[cable.second.node]) {
            continue;
        }
        for (const auto& [from, to] :
             {std::pair(cable.first, cable.second), std::pair(cable.second, cable.first)}) {
            link::Port& sender = *network.port_at(from);
            sender.cut(m_crossings.emplace_back(m_crossings.size(), sender,
                                                m_outgoing[division.switches[to.node]],
                                                m_earliest_sent, network.pool()));
        }
    }
}

/// Gives how the whole team stands.
Teamwork::Standing Teamwork::swap(Standing own) {
    using traces::Notice;
    own.next =
        std::min(m_cluster.calendar().next_time(), std::exchange(m_earliest_sent, Time::never()));
    for (const Notice& notice : m_workload.take_notices()) {
        if (notice.kind == Notice::Kind::trigger) {
            own.next = std::min(own.next, notice.time);
        }
        for (std::uint32_t process = 0; process < m_team.size(); ++process) {
            // A trigger's firings are counted in order of time, so its own process waits too.
            const bool is_for_all = process != m_team.own() || notice.kind == Notice::Kind::trigger;
            if (notice.host == Notice::kEveryHost ? is_for_all
                                                  : m_division.hosts[notice.host] == process) {
                m_outgoing[process].put(kNoticeFollows, notice);
            }
        }
    }
    for (Parcel& parcel : m_outgoing) {
        parcel.put(kStandingFollows, own);
    }
    m_team.exchange(m_outgoing, m_incoming);

    Standing all;
    std::vector<Notice> notices;
    for (Parcel& parcel : m_incoming) {
        for (std::uint32_t what = 0; (what = parcel.next<std::uint32_t>()) != kStandingFollows;) {
            what == kNoticeFollows ? notices.push_back(parcel.next<Notice>())
                                   : m_crossings[what].unpack(parcel);
        }
        const auto theirs = parcel.next<Standing>();
        all = {std::min(all.next, theirs.next), all.is_interrupted || theirs.is_interrupted,
               std::min(all.failed_at, theirs.failed_at)};
    }
    m_workload.hear(notices);
    return all;
}

bool Teamwork::run_until(Time limit, bool& is_interrupted) {
    Standing own;
    std::string failure;
    while (true) {
        own.is_interrupted = is_interrupted;
        const Standing all = swap(own);
        if (all.failed_at != Time::never()) {
            const std::vector<std::string> causes =
                m_team.gather_values(own.failed_at == all.failed_at ? failure : "");
            align();
            throw SimulationError(*std::ranges::find_if_not(causes, &std::string::empty));
        }
        is_interrupted = all.is_interrupted;
        if (is_interrupted || all.next == Time::never() || all.next > limit) {
            return all.next != Time::never();
        }
        try {
            const Time lookahead = std::max(m_division.lookahead, m_least_lookahead);
            m_cluster.kernel().run_entries_until(
                std::min(limit, all.next + lookahead - Time::ps(1)));
        } catch (const SimulationError& error) {
            own.failed_at = m_cluster.calendar().now();
            failure = error.what();
        }
    }
}

void Teamwork::align(Time least) {
    Calendar& calendar = m_cluster.calendar();
    const Time latest = std::max(least, std::ranges::max(m_team.gather_values(calendar.now())));
    if (latest < calendar.next_time()) {
        m_cluster.kernel().run_until(latest);
        ++m_own_entries;
    }
}

void Teamwork::merge() {
    if (std::exchange(m_has_merged, true)) {
        return;
    }
    fabric::Network& network = m_cluster.fabric().network();
    Parcel own;
    own.put(m_cluster.counters(), m_cluster.packets_in_flight());
    m_workload.pack(own);
    network.pack_findings(own);
    std::vector<Parcel> all = m_team.gather(own);
    for (std::uint32_t process = 0; process < all.size(); ++process) {
        if (process != m_team.own()) {
            auto counters = all[process].next<ClusterCounters>();
            // Those come with each switch.
            counters.fabric.switches = {};
            m_cluster.add_elsewhere(counters, all[process].next<std::size_t>());
            m_workload.merge(all[process]);
            network.merge_findings(all[process]);
        }
    }
}

}  // namespace hcasim::bench
