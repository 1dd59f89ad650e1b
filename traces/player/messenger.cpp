#include "traces/player/messenger.h"

#include <bit>

#include "traces/player/fast_forward.h"

namespace hcasim::traces {
namespace {

using host::PayloadSpace;

/// The id of a WQE whose completion means nothing but a free slot.
constexpr std::uint64_t kUntracked = ~0ULL;
/// Marks immediate data that names a flow, rather than a landing slot.
constexpr std::uint32_t kFlowImmediate = 1U << 31;
constexpr std::uint64_t kLongestWrite = 1ULL << 30;

bool is_collective(std::uint32_t tag) {
    return (tag & kCollectiveTag) != 0;
}

}  // namespace

Messenger::Messenger(host::Driver& driver, std::uint32_t rank, const Program& program,
                     const PlayerSettings& settings, Whereabouts& whereabouts, Tally& tally,
                     const Clock& clock, FastForward* fast)
    : m_driver(driver),
      m_rank(rank),
      m_program(program),
      m_settings(settings),
      m_tally(tally),
      m_clock(clock),
      m_fast(fast),
      m_links(driver, rank, settings, whereabouts) {}

bool Messenger::is_eager(std::uint64_t bytes) const {
    return bytes <= m_settings.options.eager_limit.count();
}

/// The scale-up network has no classes.
std::uint8_t Messenger::class_of(Ticket ticket, std::uint32_t peer) const {
    return m_settings.class_policies.empty() || m_links.is_near(peer)
               ? 0
               : m_program.operations()[ticket.owner].traffic_class;
}

void Messenger::count(std::uint64_t bytes) {
    ++m_tally.messages;
    m_tally.bytes += bytes;
}

// Sending

void Messenger::send(Ticket ticket, std::uint32_t peer, std::uint32_t tag, std::uint64_t bytes,
                     std::span<const std::byte> data) {
    Outgoing message{ticket, peer, bytes};
    if (is_collective(tag)) {
        // With or without data, so that addresses, and with them the timing, are the same.
        message.buffer = endpoint().payload().allocate(bytes);
        m_driver.memory().write(*message.buffer, data);
    }
    if (is_eager(bytes)) {
        send_eagerly(message, tag);
        return;
    }
    const std::uint32_t slot = m_long_sends.add(message);
    if (!is_collective(tag)) {
        send_control(peer, {.traffic_class = class_of(ticket, peer),
                            .tag = tag,
                            .send_slot = slot,
                            .bytes = bytes});
    } else if (const auto offer = m_offer_matcher.post({peer, tag}, slot)) {
        write_to_landing(slot, m_offers.take(*offer));
    }
}

void Messenger::send_buffered(Ticket ticket, std::uint32_t peer, std::uint32_t tag,
                              std::uint64_t bytes) {
    if (is_eager(bytes)) {
        send_eagerly({ticket, peer, bytes}, tag);
    } else {
        send_control(peer, {.type = Control::Type::request_to_buffer,
                            .traffic_class = class_of(ticket, peer),
                            .tag = tag,
                            .send_slot = m_long_sends.add({ticket, peer, bytes}),
                            .bytes = bytes});
    }
}

void Messenger::send_eagerly(const Outgoing& message, std::uint32_t tag) {
    count(message.bytes);
    const std::uint8_t traffic_class = class_of(message.ticket, message.peer);
    EagerCounts& counts = eager_counts(message.peer, traffic_class);
    const bool has_room = counts.sent - counts.completed < m_settings.options.send_depth;
    const std::uint64_t pattern = PayloadSpace::source_for(message.peer, counts.sent++);
    m_links.post({message.peer, Channel::control, traffic_class},
                 {.id = m_in_flight.add({now(), message, 1, true, has_room}),
                  .opcode = HCA_WR_SEND_WITH_IMMEDIATE,
                  .address = message.buffer.value_or(pattern),
                  .length = static_cast<std::uint32_t>(message.bytes),
                  .immediate = tag});
    if (has_room) {
        m_finished.push(message.ticket);
    }
}

void Messenger::send_control(std::uint32_t peer, const Control& control) {
    m_tally.protocol_messages += m_links.is_near(peer) ? 0 : 1;
    m_links.post(
        {peer, Channel::control, static_cast<std::uint8_t>(control.traffic_class)},
        {.id = kUntracked,
         .inline_data = std::bit_cast<std::array<std::byte, Endpoint::kInlineBytes>>(control)});
}

void Messenger::write(Ticket ticket, std::uint32_t peer, std::uint64_t address, std::uint64_t bytes,
                      std::optional<std::uint32_t> announce) {
    if (announce) {
        *announce |= kFlowImmediate;
    }
    write_data({ticket, peer, bytes}, address, announce, 1);
}

void Messenger::write_to_landing(std::uint32_t send_slot, const Control& landing) {
    write_data(m_long_sends.take(send_slot), landing.address, landing.landing_slot,
               m_settings.options.qps);
}

void Messenger::write_data(const Outgoing& send, std::uint64_t address,
                           std::optional<std::uint32_t> immediate, std::uint32_t stripes) {
    count(send.bytes);
    if (m_fast != nullptr && !send.ticket.is_short) {
        m_fast->stretches.hold(+1);
    }
    const std::uint64_t id = m_in_flight.add({now(), send, stripes});
    const std::uint64_t source = send.buffer.value_or(PayloadSpace::source_for(send.peer, address));
    std::uint64_t done = 0;
    for (std::uint32_t stripe = 0; stripe < stripes; ++stripe) {
        const std::uint64_t end = send.bytes * (stripe + 1) / stripes;
        do {
            const std::uint64_t length = std::min(end - done, kLongestWrite);
            const bool last = done + length == end;
            m_links.post({send.peer, bulk_channel(stripe), class_of(send.ticket, send.peer)},
                         {.id = last ? id : kUntracked,
                          .opcode = last && immediate ? HCA_WR_WRITE_WITH_IMMEDIATE : HCA_WR_WRITE,
                          .address = source + done,
                          .length = static_cast<std::uint32_t>(length),
                          .remote_address = address + done,
                          .immediate = immediate.value_or(0)});
            done += length;
        } while (done < end);
    }
}

// Receiving

void Messenger::receive(Ticket ticket, Envelope wanted, std::uint64_t bytes) {
    if (is_collective(wanted.tag) && !is_eager(bytes)) {
        name_landing(ticket, wanted.source,
                     {.type = Control::Type::offer,
                      .traffic_class = class_of(ticket, wanted.source),
                      .tag = wanted.tag,
                      .bytes = bytes});
        return;
    }
    const std::uint32_t slot = m_receives.add(ticket);
    if (const auto arrival = m_envelopes.post(wanted, slot)) {
        deliver(slot, *arrival);
    }
}

std::uint32_t Messenger::name_landing(std::optional<Ticket> ticket, std::uint32_t peer,
                                      Control control) {
    control.address = endpoint().payload().allocate(control.bytes);
    control.landing_slot = m_landings.add({ticket, control.address, control.bytes,
                                           m_settings.options.qps, is_collective(control.tag)});
    send_control(peer, control);
    return control.landing_slot;
}

void Messenger::deliver(std::uint32_t receive, std::uint32_t arrival) {
    const Ticket ticket = m_receives.take(receive);
    Arrival message = m_arrivals.take(arrival);
    const auto [source, tag] = message.envelope;
    if (!is_collective(tag)) {
        m_finished.push({ticket.owner, source, tag, Ticket::Side::match});
    }
    if (message.landing) {
        m_landings.at(*message.landing).ticket = ticket;
        finish_landing(*message.landing, source);
    } else if (message.request) {
        message.request->type = Control::Type::clear_to_send;
        name_landing(ticket, source, *message.request);
    } else {
        finish_receive(ticket, std::move(message.data));
    }
}

void Messenger::finish_receive(Ticket ticket, std::vector<std::byte> data) {
    if (!data.empty()) {
        m_received[{ticket.owner, ticket.piece, ticket.step}] = std::move(data);
    }
    m_finished.push(ticket);
}

std::vector<std::byte> Messenger::read(std::uint64_t address, std::uint64_t bytes) const {
    std::vector<std::byte> data(carries_bytes() ? bytes : 0);
    m_driver.memory().read(address, data);
    return data;
}

std::vector<std::byte> Messenger::take_bytes(Ticket ticket) {
    auto entry = m_received.extract({ticket.owner, ticket.piece, ticket.step});
    return entry.empty() ? std::vector<std::byte>{} : std::move(entry.mapped());
}

void Messenger::note_result(bool is_right, std::uint64_t bytes) {
    m_tally.results.verified_bytes += is_right ? bytes : 0;
    m_tally.results.mismatches += is_right ? 0 : 1;
}

// Completions

bool Messenger::poll() {
    const std::optional<hca_cqe> cqe = m_links.poll();
    if (!cqe) {
        return false;
    }
    if (!host::is_receive(*cqe)) {
        on_sent(cqe->id);
        return true;
    }
    if (cqe->opcode == HCA_CQE_RECEIVE_WRITE) {
        on_written(*cqe);
    } else if ((cqe->flags & HCA_CQE_IMMEDIATE) != 0) {
        on_eager(*cqe);
    } else {
        on_control(Endpoint::peer_of(*cqe),
                   m_driver.memory().load<Control>(m_links.buffer_of(*cqe)));
    }
    m_links.repost(*cqe);
    return true;
}

void Messenger::on_sent(std::uint64_t id) {
    if (id == kUntracked) {
        return;
    }
    const auto slot = static_cast<std::uint32_t>(id);
    if (--m_in_flight.at(slot).stripes_left > 0) {
        return;
    }
    const InFlight sent = m_in_flight.take(slot);
    if (m_fast != nullptr && !sent.is_eager && !sent.message.ticket.is_short) {
        m_fast->stretches.hold(-1);
    }
    // After a skip, it stands for the later message that ends at this time.
    m_tally.note_message({m_rank, sent.message.peer, sent.posted + m_clock.skipped(),
                          now() + m_clock.skipped(), sent.message.bytes,
                          m_program.operations()[sent.message.ticket.owner].label});
    if (sent.is_eager) {
        ++eager_counts(sent.message.peer, class_of(sent.message.ticket, sent.message.peer))
              .completed;
    }
    if (sent.message.buffer && carries_bytes()) {
        m_driver.memory().discard(*sent.message.buffer, sent.message.bytes);
    }
    if (!sent.is_finished) {
        m_finished.push(sent.message.ticket);
    }
}

void Messenger::on_written(const hca_cqe& cqe) {
    if ((cqe.immediate & kFlowImmediate) != 0) {
        m_finished.push(
            {.owner = cqe.immediate & ~kFlowImmediate, .side = Ticket::Side::flow_arrival});
        return;
    }
    --m_landings.at(cqe.immediate).stripes_left;
    finish_landing(cqe.immediate, Endpoint::peer_of(cqe));
}

/// If it has both its data and its receive.
void Messenger::finish_landing(std::uint32_t slot, std::uint32_t peer) {
    if (m_landings.at(slot).stripes_left > 0 || !m_landings.at(slot).ticket) {
        return;
    }
    const Landing landing = m_landings.take(slot);
    std::vector<std::byte> data;
    if (!landing.is_collective) {
        const host::Origin origin{m_links.host_of(peer),
                                  PayloadSpace::source_for(m_rank, landing.address)};
        endpoint().payload().verify_and_discard(landing.address, landing.bytes, origin);
    } else if (carries_bytes()) {
        data = read(landing.address, landing.bytes);
        m_driver.memory().discard(landing.address, landing.bytes);
    }
    finish_receive(*landing.ticket, std::move(data));
}

void Messenger::on_eager(const hca_cqe& cqe) {
    const std::uint32_t peer = Endpoint::peer_of(cqe);
    const std::uint32_t qp = m_links.is_near(peer) ? 0 : cqe.qp - HCA_FIRST_QP;
    const auto traffic_class =
        static_cast<std::uint8_t>(qp % m_settings.qps_of_peer() / m_settings.qps_of_class());
    const std::uint64_t number = eager_counts(peer, traffic_class).received++;
    const host::Origin origin{m_links.host_of(peer), PayloadSpace::source_for(m_rank, number)};
    Arrival arrival{{peer, cqe.immediate}};
    if (is_collective(cqe.immediate)) {
        arrival.data = read(m_links.buffer_of(cqe), cqe.length);
    } else {
        endpoint().payload().verify(m_links.buffer_of(cqe), cqe.length, origin);
    }
    on_arrival(std::move(arrival));
}

void Messenger::on_control(std::uint32_t peer, const Control& control) {
    switch (control.type) {
    case Control::Type::request_to_send:
        on_arrival({{peer, control.tag}, control});
        break;
    case Control::Type::request_to_buffer: {
        Control answer = control;
        answer.type = Control::Type::clear_to_send;
        on_arrival(
            {.envelope = {peer, control.tag}, .landing = name_landing(std::nullopt, peer, answer)});
        break;
    }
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

void Messenger::on_arrival(Arrival arrival) {
    const Envelope envelope = arrival.envelope;
    const std::uint32_t slot = m_arrivals.add(std::move(arrival));
    if (const auto receive_slot = m_envelopes.arrive(envelope, slot)) {
        deliver(*receive_slot, slot);
    }
}

}  // namespace hcasim::traces
