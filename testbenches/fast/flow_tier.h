#pragma once

#include "models/hca/context/queue_pair.h"
#include "testbenches/cluster.h"
#include "testbenches/fast/conversation.h"

namespace hcasim::bench {

/// For --fast: decides when a cluster's messages go as flows, and when as packets.
class FlowTier final : public Tier, Pinned {
public:
    /// Congestion control and queues take about this long to become what packets would make them.
    static constexpr Time kPacketsBeforeAChange = Time::ms(1);

    FlowTier(Cluster& cluster, const Config& config, const AdapterProbe& probe);

    /// Takes up the QPs of the first `hosts` hosts. Call it when all are connected.
    void start(std::uint32_t hosts);

    Courier& courier() override { return m_courier; }
    const Courier& courier() const { return m_courier; }
    /// The counters of what has gone as flows.
    ClusterCounters counters() const;
    Time longest_wait() const;
    Time busy_until() const { return std::max(m_last_step, m_courier.last_due()); }
    /// Why flows last had to give way to packets, unless it was for a change. Or else null.
    const char* obstacle() const { return m_obstacle; }

private:
    bool admits(Conversation& conversation, bool is_long) override;
    fabric::FlowNetwork& network() override { return *m_network; }
    bool is_change_near() const;
    bool try_to_open();
    bool have_packets_settled();
    bool give_flows(Conversation& conversation);
    bool make_room_for_packets();
    void close();
    void give_state_back(const Conversation& conversation);
    void on_step();
    hca::QueuePair& context_of(std::uint32_t host, std::uint32_t qp) const;
    hca::QueuePair& context_of(const Conversation& conversation) const;

    Cluster& m_cluster;
    fabric::FlowAdapter m_adapter;
    Courier m_courier;
    std::deque<Conversation> m_conversations;
    /// It has the routes and rates from when it was made.
    std::optional<fabric::FlowNetwork> m_network;
    bool m_is_open = false;
    Time m_last_step;
    /// Of the earlier networks.
    double m_marks = 0;
    Time m_longest_wait;

    const char* m_obstacle = nullptr;
    /// How many changes the fabric had had when that was found.
    std::size_t m_obstacle_since = 0;
    /// While it is closed: when to look at the packets again, and the PSN that each conversation's
    /// peer expected at the last look.
    Time m_next_look;
    std::vector<wire::Psn> m_expected;
};

}  // namespace hcasim::bench
