#pragma once

#include "fabric/flows/flow_rate.h"
#include "fabric/flows/trunk.h"
#include "models/base/pinned.h"

namespace hcasim::fabric {

/// Hears how a flow's messages get on, in their order. The times leave out the latencies of the
/// adapters, cables and switches, and lie up to one step in the past.
class FlowOwner {
public:
    virtual void on_first_byte(double time) = 0;
    virtual void on_last_byte(double time) = 0;

protected:
    ~FlowOwner() = default;
};

/// One direction of a connection, in the flow tier.
class Flow : Pinned {
public:
    Flow(FlowOwner& owner, const std::vector<Trunk*>& path, std::uint32_t source)
        : m_owner(owner), m_source(source) {
        for (Trunk* trunk : path) {
            m_hops.push_back({trunk, this});
            m_latency += trunk->latency;
        }
    }

    std::size_t hops() const { return m_hops.size(); }
    /// Of its cables and switches.
    double latency() const { return m_latency; }

    /// How long a packet that set out now would wait in queues.
    double delay() const {
        double total = 0;
        for (const Hop& hop : m_hops) {
            total += hop.trunk->delay;
        }
        return total;
    }

    /// The bytes of its messages that have passed all queues.
    double arrived() const { return std::max(m_arrived, 0.0); }

    /// Null without congestion control.
    FlowRate* control() const { return m_control.get(); }

private:
    friend class FlowNetwork;

    struct Message {
        double posted = 0;
        double bytes = 0;
    };

    double ready_at() const { return std::max(m_next_turn, m_messages.front().posted); }

    FlowOwner& m_owner;
    std::uint32_t m_source;
    double m_latency = 0;
    std::vector<Hop> m_hops;
    Ring<Message> m_messages;
    double m_sent = 0;
    double m_arrived = 0;
    /// The first of the messages stands for packets, so the owner hears nothing of it.
    bool m_has_backlog = false;

    std::unique_ptr<FlowRate> m_control;
    /// What that allows in the step that ends at `m_limit_until`, and what has gone in that step.
    double m_limit = FlowRate::kUnlimited;
    double m_limit_until = 0;
    double m_sent_in_step = 0;
    double m_next_turn = 0;
};

}  // namespace hcasim::fabric
