#include "testbenches/fast/flow_tier.h"

#include "models/hca/pipeline/pipeline.h"

namespace hcasim::bench {
namespace {

constexpr Time kBetweenLooks = Time::us(500);
/// Flows do not see packets, so they may start only beside messages that will soon be over.
constexpr std::uint32_t kLongestBesideFlows = 4 << 20;

}  // namespace

FlowTier::FlowTier(Cluster& cluster, const Config& config, const AdapterProbe& probe)
    : m_cluster(cluster),
      m_adapter(probe.adapter),
      m_mtu(config.hca.link.mtu),
      m_courier(cluster.calendar(), probe, config.hca) {}

const hca::QueuePair& FlowTier::context_of(std::uint32_t host, std::uint32_t qp) const {
    return m_cluster.hca(host).pipeline().contexts.past_or_present_qp(qp);
}

void FlowTier::start(std::uint32_t hosts) {
    for (std::uint32_t host = 0; host < hosts; ++host) {
        for (host::QueuePair* qp : m_cluster.driver(host).queue_pairs()) {
            const hca::QueuePair& own = context_of(host, qp->number());
            const std::uint32_t peer = own.context.dest_address;
            // Each connection is met twice, and one within a host never reaches the fabric.
            if (peer > host) {
                host::QueuePair& theirs = m_cluster.driver(peer).queue_pair(own.context.dest_qp);
                Conversation& first = m_conversations.emplace_back(
                    *this, *qp, fabric::FlowId{host, peer, own.entropy});
                Conversation& second = m_conversations.emplace_back(
                    *this, theirs,
                    fabric::FlowId{peer, host, context_of(peer, theirs.number()).entropy});
                first.join(second);
                second.join(first);
            }
        }
    }
}

bool FlowTier::is_change_near() const {
    return m_cluster.fabric().time_to_change() <= kPacketsBeforeAChange;
}

bool FlowTier::admits(Conversation& conversation, bool is_long) {
    if (!is_long && !m_courier.has_long_messages()) {
        return false;
    }
    // It may have stood idle through a change.
    if (m_is_open &&
        (is_change_near() || m_cluster.fabric().incidents().size() != m_obstacle_since)) {
        close();
    }
    if (!m_is_open && !try_to_open()) {
        return false;
    }
    for (Conversation* end : {&conversation, &conversation.peer()}) {
        end->flow = end->flow != nullptr ? end->flow : m_network->add(end->id(), *end);
        if (end->flow == nullptr) {
            m_obstacle = m_network->obstacle();
            close();
            return false;
        }
    }
    return true;
}

bool FlowTier::try_to_open() {
    const std::size_t changes = m_cluster.fabric().incidents().size();
    if (is_change_near() || (m_obstacle != nullptr && changes == m_obstacle_since) ||
        (m_network && !m_network->is_idle()) || (changes > 0 && !have_packets_settled())) {
        return false;
    }
    for (Conversation& conversation : m_conversations) {
        conversation.flow = nullptr;
    }
    m_marks += m_network ? m_network->marks() : 0;
    m_network.emplace(m_cluster.fabric().network(), m_adapter);
    m_network->on_step = Callback<>::to<&FlowTier::on_step>(this);
    m_obstacle = nullptr;
    m_obstacle_since = changes;
    m_is_open = true;
    return true;
}

/// A QP that has got no further since the last look is waiting to send a lost packet again.
bool FlowTier::have_packets_settled() {
    const Time now = m_cluster.calendar().now();
    if (now < m_next_look) {
        return false;
    }
    bool have_settled = true;
    const bool is_recent = !m_expected.empty() && now < m_next_look + kBetweenLooks;
    m_next_look = now + kBetweenLooks;
    m_expected.resize(m_conversations.size());
    for (std::size_t index = 0; index < m_conversations.size(); ++index) {
        Conversation& conversation = m_conversations[index];
        const Conversation& peer = conversation.peer();
        const hca::QueuePair& sender = context_of(conversation.id().source, conversation.number());
        const wire::Psn expected =
            context_of(peer.id().source, peer.number()).responder.state().expected_psn;
        const bool has_moved = std::exchange(m_expected[index], expected) != expected && is_recent;
        if (sender.packets_in_flight() == 0 && !sender.can_transmit()) {
            conversation.longest_sent_as_packets = 0;
        } else if (!has_moved || conversation.longest_sent_as_packets > kLongestBesideFlows) {
            have_settled = false;
        }
    }
    return have_settled;
}

void FlowTier::close() {
    m_is_open = false;
    m_expected.clear();
    for (Conversation& conversation : m_conversations) {
        conversation.hand_over(m_mtu);
    }
    m_network->withdraw();
}

void FlowTier::on_step() {
    m_last_step = m_cluster.calendar().now();
    if (m_is_open && is_change_near()) {
        close();
    }
}

ClusterCounters FlowTier::counters() const {
    ClusterCounters counters = m_courier.counters();
    counters.fabric.switches.marked = std::llround(m_marks + (m_network ? m_network->marks() : 0));
    return counters;
}

}  // namespace hcasim::bench
