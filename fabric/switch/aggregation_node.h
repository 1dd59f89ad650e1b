#pragma once

#include <map>

#include "fabric/plan/plan.h"
#include "models/base/ring.h"
#include "models/link/port.h"

namespace hcasim::fabric {

class Switch;

/// The address at which each host reaches the aggregation node of its own switch. It is that of the
/// last unicast LID, which no host can have.
constexpr wire::Address kAggregationAddress = 0xBFFE;

/// The part of an InfiniBand switch that reduces, as SHARP does.
///
/// Each member of a group sends the same sequence of RC SENDs. The node adds up the packets that
/// have the same PSN as they come from its children, and sends the sum to its parent. The root
/// turns it round, and on its way down each node copies it to all its children.
class AggregationNode : Pinned {
public:
    /// A host, or another switch, below this one in a group's tree.
    struct Child {
        std::uint32_t port = 0;
        /// The address and QP that the sums are sent to.
        wire::Address address = kAggregationAddress;
        std::uint32_t qp = 0;
    };

    /// A switch's part in one group.
    struct Membership {
        std::vector<Child> children;
        /// The port that leads to the root, or kNone at the root.
        std::uint32_t parent = kNone;
        /// The bytes of partial sums that it may hold.
        std::uint64_t quota = 0;
    };

    AggregationNode(Switch& owner, Calendar& calendar, wire::PacketPool& pool, const Plan& plan);

    /// `qp` is the one to which the group's packets are addressed.
    void join(std::uint32_t qp, const Membership& membership);
    /// Takes a packet whose room in the input's buffer has been given back.
    void take(std::uint32_t input, wire::Packet* packet);

private:
    /// What has come from one child.
    struct Progress {
        std::uint32_t packets = 0;
        std::uint32_t messages = 0;
        std::optional<wire::Psn> next_psn;
    };

    struct Sum {
        wire::Packet* packet = nullptr;
        std::size_t addends = 0;
    };

    struct Group {
        Membership membership;
        std::vector<Progress> progress;
        /// The sums that still lack an addend, each at the index of its packet in the sequence.
        Ring<Sum> sums;
        std::uint64_t bytes_held = 0;
        Time last_departure;
    };

    void add(Group& group, std::size_t child, wire::Packet* packet);
    void acknowledge(const Child& child, const Progress& progress, const wire::Packet& request);
    void send_sum(wire::Packet* packet);
    void spread(wire::Packet* packet);
    void send(std::uint32_t port, wire::Packet* packet);

    Switch& m_switch;
    Calendar& m_calendar;
    wire::PacketPool& m_pool;
    const Plan& m_plan;
    std::map<std::uint32_t, Group> m_groups;
    Event m_send_sum;
    Event m_spread;
};

}  // namespace hcasim::fabric
