#pragma once

#include "fabric/flows/flow.h"
#include "fabric/flows/trunks.h"

namespace hcasim::fabric {

/// What the flow tier takes from trials with packets. Rates are of payload, in bytes a nanosecond.
struct FlowAdapter {
    /// The most that one sends or receives, alone and while it does the other as well.
    double one_way_rate = 0;
    double two_way_rate = 0;
    /// The bytes of one QP's turn in the scheduler, and those that one ACK covers.
    double turn = 0;
    double acknowledged = 0;
    /// How far a busy scheduler is ahead of the wire, beyond what an idle one is.
    double lead = 0;
    /// What the two adapters add to a round trip.
    double round_trip = 0;
    /// No long message has any effect sooner after its last byte has left.
    double least_latency = 0;
    /// The share of their rate that links lose because packets are spread unevenly over them, when
    /// each leaf sends to two others.
    double loss_in_spreading = 0;
};

/// Moves messages through a network as fluids, a few microseconds at a time. Queues are first in,
/// first out, and hold their inputs back as credits and PFC do, so each fabric shares its links in
/// its own way. It takes a step only while something is on its way, and only where that is.
class FlowNetwork : Pinned {
public:
    FlowNetwork(Network& network, const FlowAdapter& adapter);

    /// Null if flows cannot stand for these packets, and then obstacle() says why.
    Flow* add(const FlowId& id, FlowOwner& owner);
    const char* obstacle() const { return m_trunks.obstacle(); }

    void send(Flow& flow, Time posted, double bytes);
    /// Makes room for bytes that a new flow's QP has yet to send as packets.
    void add_backlog(Flow& flow, double bytes);
    /// How long one short packet of the flow would wait if it were posted now.
    double delay_of(const Flow& flow) const;
    /// Nothing more arrives. It may be destroyed once it is idle.
    void stop() { m_has_stopped = true; }
    bool is_idle() const { return !m_timer.armed(); }
    double delivered() const { return m_delivered; }
    /// The packets that would have been marked so far.
    double marks() const { return m_marked / m_plan.link.mtu; }
    /// The longest that any has waited in a switch.
    double longest_wait() const { return m_longest_wait; }

    /// Called after each step.
    Callback<> on_step;

private:
    /// An adapter's scheduler.
    struct Source {
        /// The flows that have messages, in the order of their turns.
        Ring<Flow*> flows;
        double clock = 0;
        /// What the first flow has sent in its present turn.
        double in_turn = 0;
        Probe rate_limit = Probe::unclaimed;
    };

    Time next_step();
    void step();
    static void warm(std::span<Trunk* const> next);
    static void warm(std::span<Source* const> next);
    void run(Source& source);
    Flow* next_turn(Source& source);
    double take_turn(Source& source, Flow& flow, double rate);
    void plan(Trunk& trunk) const;
    double budget_of(Trunk& trunk) const;
    double scatter_of(Trunk& trunk) const;
    void serve(Trunk& trunk);
    void enqueue(Trunk& trunk) const;
    double dequeue(Trunk& trunk, double budget);
    void release_ends(Trunk& trunk, double budget, double sent);
    void account(Trunk& trunk, double sent);
    void forward(Hop& hop, double bytes, double marked, bool is_passing);
    void forward_end(Hop& hop, double time);
    void activate(Trunk& trunk);

    Network& m_network;
    const Plan& m_plan;
    Profiler& m_profiler;
    FlowAdapter m_adapter;
    Trunks m_trunks;
    std::deque<Flow> m_flows;
    std::vector<Source> m_sources;
    std::vector<Source*> m_senders;
    /// By rank: the trunks that have something to serve.
    std::vector<std::vector<Trunk*>> m_active;
    Timer m_timer;
    bool m_has_stopped = false;
    /// The present step.
    double m_start = 0;
    double m_end = 0;
    /// Its length, as a multiple of the adapter's least latency.
    double m_lengthening = 1;
    double m_longest_step;
    /// From the posting of a message to its last byte, lately.
    double m_mean_wait = 0;
    double m_delivered = 0;
    double m_marked = 0;
    double m_longest_wait = 0;
};

}  // namespace hcasim::fabric
