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
      m_courier(cluster.calendar(), probe, config.hca) {}

hca::QueuePair& FlowTier::context_of(std::uint32_t host, std::uint32_t qp) const {
    return m_cluster.hca(host).pipeline().contexts.past_or_present_qp(qp);
}

hca::QueuePair& FlowTier::context_of(const Conversation& conversation) const {
    return context_of(conversation.id().source, conversation.number());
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
    return (m_is_open || try_to_open()) && give_flows(conversation);
}

/// Closes the tier if flows cannot stand for this connection's packets.
bool FlowTier::give_flows(Conversation& conversation) {
    for (Conversation* end : {&conversation, &conversation.peer()}) {
        if (end->flow != nullptr) {
            continue;
        }
        end->flow = m_network->add(end->id(), *end);
        if (end->flow == nullptr) {
            m_obstacle = m_network->obstacle();
            close();
            return false;
        }
        const hca::QueuePair& sender = context_of(*end);
        if (fabric::FlowRate* control = end->flow->control();
            control != nullptr && sender.throttle) {
            control->resume_from(sender.throttle->copy_of_state());
        }
    }
    return true;
}

/// The adapters go on with the long messages that they have, so flows must wait behind those.
bool FlowTier::make_room_for_packets() {
    for (Conversation& conversation : m_conversations) {
        if (conversation.longest_sent_as_packets < Courier::kLongBytes) {
            continue;
        }
        const wire::Psn end =
            wire::Psn{context_of(conversation).context.send_psn} + conversation.packets_given;
        const std::uint32_t left =
            end.since(context_of(conversation.peer()).responder.state().expected_psn);
        if (left == 0) {
            continue;
        }
        if (!give_flows(conversation)) {
            return false;
        }
        m_network->add_backlog(*conversation.flow, static_cast<double>(left) * m_courier.mtu());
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
    m_longest_wait = longest_wait();
    m_network.emplace(m_cluster.fabric().network(), m_adapter);
    m_network->on_step = Callback<>::to<&FlowTier::on_step>(this);
    m_obstacle = nullptr;
    m_obstacle_since = changes;
    m_is_open = true;
    return make_room_for_packets();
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
        const hca::QueuePair& sender = context_of(conversation);
        const wire::Psn expected = context_of(conversation.peer()).responder.state().expected_psn;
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
        if (std::exchange(conversation.has_flowed, false)) {
            give_state_back(conversation);
            conversation.hand_over();
        }
    }
    m_network->stop();
}

void FlowTier::give_state_back(const Conversation& conversation) {
    fabric::FlowRate* control = conversation.flow->control();
    if (control == nullptr) {
        return;
    }
    if (auto state = control->copy_of_state(m_cluster.calendar().now().in_ns())) {
        hca::Pipeline& adapter = m_cluster.hca(conversation.id().source).pipeline();
        adapter.throttles.of(context_of(conversation)).resume_from(std::move(state));
    }
}

void FlowTier::on_step() {
    m_last_step = m_cluster.calendar().now();
    if (m_is_open && is_change_near()) {
        close();
    }
}

Time FlowTier::longest_wait() const {
    // A queue that stands still for long has a rate of next to nothing.
    constexpr double kLongestNs = 1e12;
    const double own = m_network ? std::min(m_network->longest_wait(), kLongestNs) : 0;
    return std::max(m_longest_wait, Time::ns(std::llround(own)));
}

ClusterCounters FlowTier::counters() const {
    ClusterCounters counters = m_courier.counters();
    counters.fabric.switches.marked = std::llround(m_marks + (m_network ? m_network->marks() : 0));
    return counters;
}

}  // namespace hcasim::bench
