#include "testbenches/results/report/recorder.h"

#include "traces/player/job.h"

namespace hcasim::bench {

Ladder::Ladder(Cluster& cluster) : m_calendar(cluster.calendar()), m_zero(m_calendar.now()) {
    cluster.hca(0).port().add_tap(*this);
    cluster.hca(1).port().add_tap(*this);
}

void Ladder::on_packet(Direction direction, const wire::Packet& packet) {
    constexpr std::size_t kMostRungs = 24;
    // Enough for those to arrive.
    constexpr std::size_t kMostSeen = 10'000;
    if (++m_seen > kMostSeen || packet.lane() == link::kManagementLane) {
        return;
    }
    const std::string control = packet.pds.nack ? "NACK" : "CREDIT";
    const std::string text = packet.raw ? "TCP" : wire::to_string(packet.header);
    Rung rung{packet.source == 0, packet.pds.is_control() ? control : text,
              m_calendar.now() - m_zero};
    if (direction == Direction::out) {
        m_rungs.insert(m_rungs.end(), m_rungs.size() < kMostRungs ? 1 : 0, rung);
        return;
    }
    // If it was lost and sent again, the newest that has had time to cross is the one.
    Rung* match = nullptr;
    for (Rung& sent : m_rungs) {
        if (!sent.arrived && sent.from_first == rung.from_first && sent.text == rung.text &&
            (match == nullptr || !packet.raw)) {
            match = &sent;
        }
    }
    if (match != nullptr) {
        match->arrived = rung.sent;
    }
}

Recorder::Recorder(Cluster& own_cluster, Workload& own_workload, bool everything)
    : cluster(own_cluster), workload(own_workload) {
    constexpr std::uint32_t kMostRanksShown = 32;
    for (traces::Job* job : own_workload.jobs()) {
        const auto step =
            static_cast<std::uint32_t>(divide_up(own_workload.hosts(), kMostRanksShown));
        job->spans = &logs.emplace_back(traces::SpanLog{everything ? 1 : step, everything});
    }
}

void Recorder::start(bool sees_packets) {
    zero = cluster.calendar().now();
    if (!sees_packets) {
        return;
    }
    sampler.emplace(cluster);
    if (cluster.hosts() == 2) {
        ladder.emplace(cluster);
    }
}

}  // namespace hcasim::bench
