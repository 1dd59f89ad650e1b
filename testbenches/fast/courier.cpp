#include "testbenches/fast/courier.h"

#include <cstring>

namespace hcasim::bench {
namespace {

bool is_inline(const Courier::Message& message) {
    return (message.request.flags & HCA_SEND_INLINE) != 0;
}

bool is_watched(const Courier::Message& message) {
    return message.is_write() && message.length > 0 &&
           message.receiver->machine().memory.may_be_watched(message.request.remote_address);
}

}  // namespace

Courier::Courier(Calendar& calendar, const AdapterProbe& probe, const hca::Parameters& adapter)
    : m_calendar(calendar),
      m_probe(probe),
      m_adapter(adapter),
      m_begun(calendar.event<&Courier::on_begun>(this)),
      m_landed(calendar.event<&Courier::on_landed>(this)),
      m_received(calendar.event<&Courier::on_received>(this)),
      m_acknowledged(calendar.event<&Courier::on_acknowledged>(this)) {}

Courier::Message& Courier::accept(const host::SendRequest& request, End& sender, End& receiver) {
    if (m_spare.empty()) {
        m_spare.push_back(&m_messages.emplace_back());
    }
    Message& message = *m_spare.back();
    m_spare.pop_back();
    const hca_sge buffer = request.list.empty() ? hca_sge{} : request.list.front();
    message = {request, buffer.address, buffer.length, buffer.lkey, &sender, &receiver};
    message.request.list = {};
    message.uses = 1;
    if (message.length <= kTinyBytes) {
        sender.machine().memory.read(message.address,
                                     std::span(message.data).first(message.length));
    }
    ++sender.sends_held;
    m_long_messages += message.length >= kLongBytes ? 1 : 0;
    return message;
}

void Courier::release(Message& message) {
    if (--message.uses == 0) {
        m_long_messages -= message.length >= kLongBytes ? 1 : 0;
        m_spare.push_back(&message);
    }
}

Time Courier::schedule(Message& message, const Event& event, double time, Time earliest) {
    const Time when = std::max({fabric::time_of(time), earliest, m_calendar.now()});
    ++message.uses;
    m_calendar.schedule(when, event, &message);
    m_last_due = std::max(m_last_due, when);
    return when;
}

/// A GPU that looks for flags starts work on a message's first packet.
void Courier::begin(Message& message, double time, const fabric::Flow& flow) {
    if (message.length > m_adapter.link.mtu && is_watched(message)) {
        const double latency = m_probe.latencies_of(message.length, false).first_landed;
        schedule(message, m_begun, time + flow.delay() + flow.latency() + latency, {});
    }
}

void Courier::deliver(Message& message, double time, const fabric::Flow& flow,
                      const fabric::Flow& back) {
    const Latencies latencies = m_probe.latencies_of(message.length, is_inline(message));
    End& sender = *message.sender;
    const double arrival = time + flow.latency();
    if (is_watched(message)) {
        sender.last_arrival =
            schedule(message, m_landed, arrival + latencies.landed, sender.last_arrival);
    }
    if (message.request.opcode != HCA_WR_WRITE) {
        sender.last_arrival =
            schedule(message, m_received, arrival + latencies.received, sender.last_arrival);
    } else {
        sender.last_arrival =
            std::max(sender.last_arrival, fabric::time_of(arrival + latencies.landed));
    }
    // Ultra Ethernet's ACKs pass the data that is queued.
    const double acknowledged = arrival + latencies.acknowledged + back.latency() +
                                (m_adapter.link.framing.is_uet() ? 0 : back.delay());
    if ((message.request.flags & HCA_SEND_SIGNALLED) != 0) {
        sender.last_acknowledgement =
            schedule(message, m_acknowledged, acknowledged, sender.last_acknowledgement);
    } else {
        --sender.sends_held;
        sender.last_acknowledgement =
            std::max(sender.last_acknowledgement, fabric::time_of(acknowledged));
    }
    count(message.length, flow);
    release(message);
}

void Courier::give_to_adapter(Message& message, std::uint32_t sent, const fabric::Flow& flow) {
    hca_sge buffer{message.address + sent, message.length - sent, message.key};
    if (is_inline(message)) {
        host::Memory& memory = message.sender->machine().memory;
        buffer.address = memory.allocate(kTinyBytes);
        memory.write(buffer.address, message.data);
    }
    host::SendRequest request = message.request;
    request.list = {&buffer, buffer.length > 0 ? 1U : 0U};
    request.remote_address += sent;
    --message.sender->sends_held;
    invariant(message.sender->queues.sends->post_sends({&request, 1}) == host::PostResult::ok,
              "a send queue has room for what was kept from it");
    if (sent > 0) {
        count(sent, flow);
    }
    // From now on the adapter tells of what lands.
    message.announced = message.length;
    release(message);
}

void Courier::count(std::uint32_t bytes, const fabric::Flow& flow) {
    const wire::Framing& framing = m_adapter.link.framing;
    const std::uint64_t packets = packets_of(bytes);
    const std::uint64_t acks = divide_up(packets, m_adapter.core.ack_interval);
    m_packets += bytes > kTinyBytes ? packets : 0;
    m_bytes += bytes > kTinyBytes ? bytes : 0;
    hca::Counters& adapters = m_counters.hca;
    adapters.rx_data_packets = adapters.tx_data_packets += packets;
    adapters.rx_data_bytes = adapters.tx_data_bytes += bytes;
    adapters.tx_acknowledgements += acks;
    link::Counters& ports = m_counters.fabric.link;
    ports.port_rcv_packets = ports.port_xmit_packets += (packets + acks) * flow.hops();
    ports.port_rcv_bytes = ports.port_xmit_bytes +=
        (bytes + packets * framing.frame_bytes(wire::Opcode::write_middle, 0) +
         acks * framing.frame_bytes(wire::Opcode::acknowledge, 0)) *
        flow.hops();
}

void Courier::on_begun(Message* message) {
    if (message->announced == 0) {
        message->announced = m_adapter.link.mtu;
        message->receiver->machine().memory.announce_write(message->request.remote_address,
                                                           message->announced);
    }
    release(*message);
}

void Courier::on_landed(Message* message) {
    host::Memory& memory = message->receiver->machine().memory;
    const std::uint64_t address = message->request.remote_address;
    if (message->length <= kTinyBytes) {
        memory.write(address, std::span(message->data).first(message->length));
    }
    const std::uint32_t announced = std::exchange(message->announced, message->length);
    memory.announce_write(address + announced, message->length - announced);
    release(*message);
}

void Courier::on_received(Message* message) {
    const End& receiver = *message->receiver;
    hca_cqe cqe{.id = receiver.receive_id, .qp = receiver.qp, .length = message->length};
    cqe.immediate = message->request.immediate;
    cqe.source_address = message->sender->host;
    cqe.opcode = message->is_write() ? HCA_CQE_RECEIVE_WRITE : HCA_CQE_RECEIVE;
    cqe.flags = message->request.opcode == HCA_WR_SEND ? 0 : HCA_CQE_IMMEDIATE;
    std::memcpy(cqe.data, message->data.data(), sizeof cqe.data);
    receiver.queues.receive_cq->add(cqe);
    release(*message);
}

void Courier::on_acknowledged(Message* message) {
    End& sender = *message->sender;
    --sender.sends_held;
    sender.queues.send_cq->add({.id = message->request.id,
                                .qp = sender.qp,
                                .opcode = static_cast<std::uint8_t>(message->request.opcode)});
    release(*message);
}

}  // namespace hcasim::bench
