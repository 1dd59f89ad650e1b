#include "testbenches/fast/conversation.h"

namespace hcasim::bench {
namespace {

std::uint32_t length_of(const host::SendRequest& request) {
    return request.list.empty() ? 0 : request.list.front().length;
}

bool is_signalled(const host::SendRequest& request) {
    return (request.flags & HCA_SEND_SIGNALLED) != 0;
}

}  // namespace

Conversation::Conversation(Tier& tier, host::QueuePair& qp, const fabric::FlowId& id)
    : m_tier(tier), m_id(id), m_end{qp.attach(*this), id.source, qp.number()} {}

bool Conversation::take_sends(std::span<const host::SendRequest> requests) {
    const std::uint32_t length = length_of(requests.front());
    const bool frees_queue =
        m_owes_completion && is_signalled(requests.back()) && length <= Courier::kTinyBytes;
    if (frees_queue || !m_tier.admits(*this, length >= Courier::kLongBytes)) {
        for (const host::SendRequest& request : requests) {
            leave_to_adapter(request, length_of(request));
        }
        return false;
    }
    has_flowed = true;
    const host::Machine& machine = m_end.machine();
    const auto further = static_cast<std::int64_t>(requests.size() - 1);
    machine.cpu.spend(machine.costs.post_send + machine.costs.post_wqe * further, host::Work::post);
    const Time posted = machine.cpu.now();
    for (const host::SendRequest& request : requests) {
        Courier::Message& message = m_tier.courier().accept(request, m_end, m_peer->m_end);
        const bool is_tiny = message.length <= Courier::kTinyBytes;
        if (is_tiny && m_messages.empty()) {
            deliver(message, posted.in_ns() + m_tier.network().delay_of(*flow));
            continue;
        }
        message.follows = is_tiny && &request != &requests.front();
        m_messages.push(&message);
        if (!message.follows) {
            m_tier.network().send(*flow, posted, message.length);
        }
    }
    return true;
}

void Conversation::leave_to_adapter(const host::SendRequest& request, std::uint32_t length) {
    m_owes_completion = !is_signalled(request);
    longest_sent_as_packets = std::max(longest_sent_as_packets, length);
    packets_given += m_tier.courier().packets_of(length);
    if (request.opcode != HCA_WR_WRITE) {
        m_peer->claim_receive();
    }
}

/// While flows carry the messages, the adapter is given no more receives.
bool Conversation::take_receive(std::uint64_t id) {
    m_end.receive_id = id;
    if (++m_receives > m_adapters_receives && !m_tier.courier().has_long_messages()) {
        ++m_adapters_receives;
        return false;
    }
    m_end.machine().cpu.spend(m_end.machine().costs.post_receive, host::Work::post_receive);
    return true;
}

void Conversation::claim_receive() {
    if (m_end.queues.receives == nullptr) {
        return;
    }
    --m_receives;
    if (m_adapters_receives > 0) {
        --m_adapters_receives;
    } else {
        invariant(m_end.queues.receives->post_receive(m_end.receive_id, {}) == host::PostResult::ok,
                  "a receive queue has room for what was kept from it");
    }
}

void Conversation::on_first_byte(double time) {
    Courier::Message& message = *m_messages.at(m_next_to_begin++);
    m_tier.courier().begin(message, time, *flow);
    while (m_next_to_begin != m_messages.tail() && m_messages.at(m_next_to_begin)->follows) {
        ++m_next_to_begin;
    }
}

void Conversation::on_last_byte(double time) {
    m_flowed += m_messages.front()->length;
    deliver(*m_messages.take(), time);
    while (!m_messages.empty() && m_messages.front()->follows) {
        deliver(*m_messages.take(), time);
    }
}

void Conversation::deliver(Courier::Message& message, double time) {
    if (message.request.opcode != HCA_WR_WRITE && m_peer->m_end.queues.receives != nullptr) {
        --m_peer->m_receives;
    }
    m_tier.courier().deliver(message, time, *flow, *m_peer->flow);
}

void Conversation::hand_over() {
    double arrived = std::max(flow->arrived() - std::exchange(m_flowed, 0), 0.0);
    while (!m_messages.empty()) {
        Courier::Message& message = *m_messages.take();
        // Only a WRITE can be taken up in the middle, and its last packet must be left.
        const double most = message.is_write() ? std::max(message.length - 1.0, 0.0) : 0;
        const auto bytes = static_cast<std::uint32_t>(std::min(std::exchange(arrived, 0), most));
        const std::uint32_t sent = bytes - bytes % m_tier.courier().mtu();
        leave_to_adapter(message.request, message.length - sent);
        m_tier.courier().give_to_adapter(message, sent, *flow);
    }
    m_next_to_begin = m_messages.tail();
}

}  // namespace hcasim::bench
