#include "traces/player/messenger.h"

#include <bit>

#include "traces/player/tcp_endpoint.h"
#include "traces/player/verbs_endpoint.h"

namespace hcasim::traces {
namespace {

using host::PayloadSpace;

/// The id of a WQE whose completion means nothing but a free slot.
constexpr std::uint64_t kUntracked = ~0ULL;
/// Marks immediate data that names a flow, rather than a landing slot.
constexpr std::uint32_t kFlowImmediate = 1U << 31;
constexpr std::uint64_t kLongestWrite = 1ULL << 30;

std::unique_ptr<Endpoint> make_endpoint(host::Driver& driver, std::uint32_t rank,
                                        const PlayerSettings& settings) {
    if (settings.options.transport == Transport::tcp) {
        return std::make_unique<TcpEndpoint>(driver, settings);
    }
    return std::make_unique<VerbsEndpoint>(driver, rank, settings);
}

}  // namespace

Messenger::Messenger(host::Driver& driver, std::uint32_t rank, const PlayerSettings& settings,
                     Tally& tally)
    : m_driver(driver),
      m_rank(rank),
      m_settings(settings),
      m_tally(tally),
      m_endpoint(make_endpoint(driver, rank, settings)) {}

bool Messenger::is_eager(std::uint64_t bytes) const {
    return bytes <= m_settings.options.eager_limit.count();
}

void Messenger::count(std::uint64_t bytes) {
    ++m_tally.messages;
    m_tally.bytes += bytes;
}

// Sending

void Messenger::send(Ticket ticket, std::uint32_t peer, std::uint32_t tag, std::uint64_t bytes) {
    if (is_eager(bytes)) {
        send_eagerly(ticket, peer, tag, bytes);
        return;
    }
    const std::uint32_t slot = m_long_sends.add({ticket, peer, bytes});
    if ((tag & kCollectiveTag) == 0) {
        send_control(peer, {.tag = tag, .send_slot = slot, .bytes = bytes});
    } else if (const auto offer = m_offer_matcher.post({peer, tag}, slot)) {
        write_to_landing(slot, m_offers.take(*offer));
    }
}

void Messenger::send_eagerly(Ticket ticket, std::uint32_t peer, std::uint32_t tag,
                             std::uint64_t bytes) {
    count(bytes);
    m_endpoint->post({peer, Channel::control},
                     {.id = m_in_flight.add({m_driver.cpu().now()}),
                      .opcode = HCA_WR_SEND_WITH_IMMEDIATE,
                      .address = PayloadSpace::source_for(peer, m_eager_counts[peer].sent++),
                      .length = static_cast<std::uint32_t>(bytes),
                      .immediate = tag});
    m_finished.push(ticket);
}

void Messenger::send_control(std::uint32_t peer, const Control& control) {
    ++m_tally.protocol_messages;
    m_endpoint->post(
        {peer, Channel::control},
        {.id = kUntracked,
         .inline_data = std::bit_cast<std::array<std::byte, Endpoint::kInlineBytes>>(control)});
}

void Messenger::write(Ticket ticket, std::uint32_t peer, std::uint64_t address, std::uint64_t bytes,
                      std::optional<std::uint32_t> announce) {
    if (announce) {
        *announce |= kFlowImmediate;
    }
    write_data({ticket, peer, bytes}, address, announce);
}

void Messenger::write_to_landing(std::uint32_t send_slot, const Control& landing) {
    write_data(m_long_sends.take(send_slot), landing.address, landing.landing_slot);
}

void Messenger::write_data(const LongSend& send, std::uint64_t address,
                           std::optional<std::uint32_t> immediate) {
    count(send.bytes);
    const std::uint64_t id = m_in_flight.add({m_driver.cpu().now(), send.ticket});
    const std::uint64_t source = PayloadSpace::source_for(send.peer, address);
    std::uint64_t done = 0;
    do {
        const std::uint64_t length = std::min(send.bytes - done, kLongestWrite);
        const bool last = done + length == send.bytes;
        m_endpoint->post({send.peer, Channel::bulk},
                         {.id = last ? id : kUntracked,
                          .opcode = last && immediate ? HCA_WR_WRITE_WITH_IMMEDIATE : HCA_WR_WRITE,
                          .address = source + done,
                          .length = static_cast<std::uint32_t>(length),
                          .remote_address = address + done,
                          .immediate = immediate.value_or(0)});
        done += length;
    } while (done < send.bytes);
}

// Receiving

void Messenger::receive(Ticket ticket, Envelope wanted, std::uint64_t bytes) {
    if ((wanted.tag & kCollectiveTag) != 0 && !is_eager(bytes)) {
        name_landing(ticket, wanted.source,
                     {.type = Control::Type::offer, .tag = wanted.tag, .bytes = bytes});
        return;
    }
    const std::uint32_t slot = m_receives.add(ticket);
    if (const auto arrival = m_envelopes.post(wanted, slot)) {
        deliver(slot, *arrival);
    }
}

void Messenger::name_landing(Ticket ticket, std::uint32_t peer, Control control) {
    control.address = m_endpoint->payload().allocate(control.bytes);
    control.landing_slot = m_landings.add({ticket, control.address, control.bytes});
    send_control(peer, control);
}

void Messenger::deliver(std::uint32_t receive, std::uint32_t arrival) {
    const Ticket ticket = m_receives.take(receive);
    Arrival message = m_arrivals.take(arrival);
    if (message.request) {
        message.request->type = Control::Type::clear_to_send;
        name_landing(ticket, message.source, *message.request);
    } else {
        m_finished.push(ticket);
    }
}

// Completions

bool Messenger::poll() {
    const std::optional<hca_cqe> cqe = m_endpoint->poll();
    if (!cqe) {
        return false;
    }
    if (!host::is_receive(*cqe)) {
        on_sent(*cqe);
        return true;
    }
    if (cqe->opcode == HCA_CQE_RECEIVE_WRITE) {
        on_written(*cqe);
    } else if ((cqe->flags & HCA_CQE_IMMEDIATE) != 0) {
        on_eager(*cqe);
    } else {
        on_control(Endpoint::peer_of(*cqe),
                   m_driver.memory().load<Control>(m_endpoint->buffer_of(*cqe)));
    }
    m_endpoint->repost(*cqe);
    return true;
}

void Messenger::on_sent(const hca_cqe& cqe) {
    if (cqe.id == kUntracked) {
        return;
    }
    const InFlight message = m_in_flight.take(static_cast<std::uint32_t>(cqe.id));
    m_tally.latency.add(m_driver.cpu().now() - message.posted);
    if (message.ticket) {
        m_finished.push(*message.ticket);
    }
}

void Messenger::on_written(const hca_cqe& cqe) {
    if ((cqe.immediate & kFlowImmediate) != 0) {
        m_finished.push({cqe.immediate & ~kFlowImmediate, 0, Ticket::Side::flow_arrival});
        return;
    }
    const Landing landing = m_landings.take(cqe.immediate);
    const host::Origin origin{Endpoint::peer_of(cqe),
                              PayloadSpace::source_for(m_rank, landing.address)};
    m_endpoint->payload().verify_and_discard(landing.address, landing.bytes, origin);
    m_finished.push(landing.ticket);
}

void Messenger::on_eager(const hca_cqe& cqe) {
    const std::uint32_t peer = Endpoint::peer_of(cqe);
    const host::Origin origin{peer,
                              PayloadSpace::source_for(m_rank, m_eager_counts[peer].received++)};
    m_endpoint->payload().verify(m_endpoint->buffer_of(cqe), cqe.length, origin);
    on_arrival({peer, cqe.immediate}, {peer});
}

void Messenger::on_control(std::uint32_t peer, const Control& control) {
    switch (control.type) {
    case Control::Type::request_to_send:
        on_arrival({peer, control.tag}, {peer, control});
        break;
    case Control::Type::clear_to_send:
        write_to_landing(control.send_slot, control);
        break;
    case Control::Type::offer: {
        const std::uint32_t slot = m_offers.add(control);
        if (const auto send_slot = m_offer_matcher.arrive({peer, control.tag}, slot)) {
            write_to_landing(*send_slot, m_offers.take(slot));
        }
        break;
    }
    }
}

void Messenger::on_arrival(Envelope envelope, const Arrival& arrival) {
    const std::uint32_t slot = m_arrivals.add(arrival);
    if (const auto receive_slot = m_envelopes.arrive(envelope, slot)) {
        deliver(*receive_slot, slot);
    }
}

}  // namespace hcasim::traces
