#include "fabric/switch/aggregation_node.h"

#include <algorithm>

#include "fabric/switch/switch.h"
#include "models/base/byte_sum.h"

namespace hcasim::fabric {

AggregationNode::AggregationNode(Switch& owner, Calendar& calendar, wire::PacketPool& pool,
                                 const Plan& plan)
    : m_switch(owner),
      m_calendar(calendar),
      m_pool(pool),
      m_plan(plan),
      m_send_sum(calendar.event<&AggregationNode::send_sum>(this)),
      m_spread(calendar.event<&AggregationNode::spread>(this)) {}

void AggregationNode::join(std::uint32_t qp, const Membership& membership) {
    m_groups[qp] = {membership, std::vector<Progress>(membership.children.size())};
}

void AggregationNode::take(std::uint32_t input, wire::Packet* packet) {
    Group& group = m_groups.at(packet->header.dest_qp);
    if (wire::info(packet->header.opcode).kind != wire::PacketKind::send) {
        // A host's ACK of a sum. Nothing is kept to be sent again, so it frees nothing.
        m_pool.release(packet);
    } else if (input == group.membership.parent) {
        m_calendar.schedule(std::max(packet->tail_time, m_calendar.now()), m_spread, packet);
    } else {
        const std::vector<Child>& children = group.membership.children;
        add(group, std::ranges::find(children, input, &Child::port) - children.begin(), packet);
    }
}

void AggregationNode::add(Group& group, std::size_t child, wire::Packet* packet) {
    const wire::TransportHeader& header = packet->header;
    Progress& progress = group.progress.at(child);
    if (progress.next_psn.value_or(header.psn) != header.psn) {
        // Sent again after a timeout, and added already.
        m_pool.release(packet);
        return;
    }
    progress.next_psn = header.psn + 1;
    progress.messages += wire::info(header.opcode).has(wire::kLast) ? 1 : 0;
    if (const Child& from = group.membership.children[child];
        header.ack_request && from.address != kAggregationAddress) {
        acknowledge(from, progress, *packet);
    }

    const std::uint32_t index = progress.packets++;
    if (index == group.sums.tail()) {
        group.sums.push({packet});
        group.bytes_held += header.payload_length;
        invariant(group.bytes_held <= group.membership.quota, "a group keeps within its quota");
    }
    Sum& sum = group.sums.at(index);
    if (sum.packet != packet) {
        add_bytes(packet->payload, sum.packet->payload);
        sum.packet->tail_time = std::max(sum.packet->tail_time, packet->tail_time);
        m_pool.release(packet);
    }
    if (++sum.addends == group.progress.size()) {
        wire::Packet* whole = group.sums.take().packet;
        group.bytes_held -= whole->header.payload_length;
        const Time ready =
            std::max(whole->tail_time, m_calendar.now()) + m_plan.parameters.aggregation.latency;
        group.last_departure = std::max(group.last_departure, ready);
        m_calendar.schedule(group.last_departure, m_send_sum, whole);
    }
}

void AggregationNode::acknowledge(const Child& child, const Progress& progress,
                                  const wire::Packet& request) {
    wire::Packet* ack = m_pool.acquire();
    *ack = {.destination = child.address, .service_level = request.service_level};
    ack->header = {.opcode = wire::Opcode::acknowledge,
                   .pkey = request.header.pkey,
                   .dest_qp = child.qp,
                   .psn = request.header.psn,
                   .syndrome = wire::Syndrome::ack(std::nullopt),
                   .msn = progress.messages & wire::kMsnMask};
    send(child.port, ack);
}

void AggregationNode::send_sum(wire::Packet* packet) {
    const std::uint32_t parent = m_groups.at(packet->header.dest_qp).membership.parent;
    if (parent == kNone) {
        spread(packet);
    } else {
        send(parent, packet);
    }
}

void AggregationNode::spread(wire::Packet* packet) {
    for (const Child& child : m_groups.at(packet->header.dest_qp).membership.children) {
        wire::Packet* copy = m_pool.acquire();
        *copy = *packet;
        copy->destination = child.address;
        copy->header.dest_qp = child.qp;
        send(child.port, copy);
    }
    m_pool.release(packet);
}

void AggregationNode::send(std::uint32_t port, wire::Packet* packet) {
    const wire::TransportHeader& header = packet->header;
    packet->source = kAggregationAddress;
    packet->congestion = 0;
    packet->tail_time = m_calendar.now();
    packet->receipt = {kNone,
                       static_cast<std::uint16_t>(
                           m_plan.link.framing.frame_bytes(header.opcode, header.payload_length)),
                       m_switch.sl_to_vl()[packet->service_level]};
    m_switch.port(port).send(packet);
}

}  // namespace hcasim::fabric
