#include "models/transport/uet/initiator.h"

#include <algorithm>
#include <utility>

namespace hcasim::transport {
namespace {

/// What a packet counts beyond its payload, so that empty ones are not free.
constexpr std::uint32_t kNominalHeaderBytes = 128;

/// Credit counts wrap as PSNs do.
std::uint32_t credit_beyond(std::uint32_t later, std::uint32_t earlier) {
    return Psn{later}.precedes(Psn{earlier}) ? 0 : Psn{later}.since(Psn{earlier});
}

bool starts_over(Finding finding) {
    return finding == Finding::sequence_nak || finding == Finding::implied_nak ||
           finding == Finding::rnr_nak || finding == Finding::ack_timeout ||
           finding == Finding::fatal;
}

}  // namespace

// Sending

bool UetInitiator::can_send(const Requester& requester, SendQueue queue) const {
    if ((m_trimmed == 0 || requester.state().failed) && !requester.can_send(queue)) {
        return false;
    }
    // If no reply is on its way, only another packet can bring one.
    return !is_held_back() || m_probes || (m_asking == 0 && (has_credit() || !is_owed_credit()));
}

Psn UetInitiator::next_to_resend() const {
    Psn psn = m_oldest;
    while (!m_is_trimmed.test(psn)) {
        psn = psn + 1;
    }
    return psn;
}

UetInitiator::Sent UetInitiator::next_packet(Requester& requester, SendQueue queue) {
    Transmission packet =
        m_trimmed > 0 ? requester.resend(queue, next_to_resend()) : requester.next_packet(queue);
    const Psn psn = packet.header.psn;
    const std::uint32_t bytes = packet.header.payload_length + kNominalHeaderBytes;
    settle(psn);
    size_of(psn) = static_cast<std::uint16_t>(bytes);
    m_in_flight += bytes;
    spend(bytes);
    if (is_held_back() && !packet.header.ack_request) {
        packet.header.ack_request = true;
        packet.timer = requester.await_response();
    }
    if (std::exchange(m_probes, false)) {
        packet.header.ack_request = true;
        requester.await_response();
        packet.timer = TimerAction::start_ack_timeout;
    }
    m_asks.set(psn, packet.header.ack_request);
    m_asking += packet.header.ack_request ? 1 : 0;

    wire::Pds pds{
        .syn = !m_is_established, .retransmit = packet.resent, .ordered = m_settings.ordered};
    if (m_settings.speculation) {
        const std::uint64_t most = 2 * std::uint64_t{*m_settings.speculation};
        pds.credit = credit_wanted(m_trimmed_bytes +
                                   requester.unsent_bytes(queue, most, kNominalHeaderBytes)) &
                     wire::kCreditMask;
    }
    return {packet, pds};
}

// Credit

bool UetInitiator::is_owed_credit() const {
    return credit_beyond(m_wanted, m_granted) > 0;
}

void UetInitiator::spend(std::uint32_t bytes) {
    if (m_settings.speculation) {
        (m_balance <= 0 && m_speculative > 0 ? m_speculative : m_balance) -= bytes;
    }
}

std::uint32_t UetInitiator::credit_wanted(std::uint64_t backlog) {
    const std::int64_t lacking =
        static_cast<std::int64_t>(backlog) - m_balance - std::max<std::int64_t>(m_speculative, 0);
    const auto units = static_cast<std::uint32_t>(
        divide_up(std::max<std::int64_t>(lacking, 0), wire::kCreditUnitBytes));
    m_wanted += credit_beyond(m_granted + units, m_wanted);
    return m_wanted;
}

void UetInitiator::take_credit(std::uint32_t granted) {
    const std::uint32_t more = credit_beyond(granted, m_granted);
    m_granted += more;
    m_balance += std::int64_t{more} * wire::kCreditUnitBytes;
}

// Replies

std::uint32_t UetInitiator::settle(Psn psn) {
    const std::uint32_t bytes = std::exchange(size_of(psn), 0);
    if (m_is_trimmed.test(psn)) {
        m_is_trimmed.set(psn, false);
        --m_trimmed;
        m_trimmed_bytes -= bytes;
        return 0;
    }
    m_in_flight -= bytes;
    m_asking -= m_asks.test(psn) ? 1 : 0;
    m_asks.set(psn, false);
    return bytes;
}

void UetInitiator::forget_all() {
    m_in_flight = 0;
    m_asking = 0;
    m_trimmed = 0;
    m_trimmed_bytes = 0;
    m_asks.clear();
    m_is_trimmed.clear();
    std::ranges::fill(m_sizes, 0);
}

UetInitiator::Heard UetInitiator::on_nack(Requester& requester, SendQueue queue, Psn psn) {
    if (!is_tracked(psn) || size_of(psn) == 0 || m_is_trimmed.test(psn)) {
        return {};
    }
    const std::uint32_t bytes = settle(psn);
    if (m_settings.ordered) {
        // The receiver will throw away all that follows it.
        for (Psn later = psn; is_tracked(later) && later.precedes(requester.state().next_psn);
             later = later + 1) {
            settle(later);
        }
        requester.go_back_to(queue, psn);
    } else {
        size_of(psn) = static_cast<std::uint16_t>(bytes);
        m_is_trimmed.set(psn);
        ++m_trimmed;
        m_trimmed_bytes += bytes;
    }
    requester.on_sign_of_life();
    return {{Finding::trimmed,
             requester.is_rnr_waiting() ? TimerAction::keep : TimerAction::start_ack_timeout},
            bytes};
}

UetInitiator::Heard UetInitiator::on_response(Requester& requester, SendQueue queue,
                                              const wire::TransportHeader& response,
                                              wire::Pds pds) {
    m_is_established = true;
    m_timeouts = 0;
    if (m_settings.speculation &&
        wire::info(response.opcode).kind == wire::PacketKind::acknowledge) {
        take_credit(pds.credit);
    }
    if (pds.is_control()) {
        return pds.nack && !requester.state().failed ? on_nack(requester, queue, response.psn)
                                                     : Heard{};
    }

    Heard heard{requester.on_response(queue, response)};
    const RequesterState state = requester.state();
    const std::uint32_t retired =
        std::min(state.unacknowledged_psn.since(m_oldest), m_settings.selective_window);
    for (std::uint32_t step = 0; step < retired; ++step) {
        heard.bytes += settle(m_oldest + step);
    }
    m_oldest = state.unacknowledged_psn;
    for (std::uint32_t bit = 0; bit < wire::kSackBits && response.sack_bitmap >> bit != 0; ++bit) {
        if ((response.sack_bitmap >> bit & 1) != 0 && is_tracked(response.sack_base + bit)) {
            heard.bytes += settle(response.sack_base + bit);
        }
    }
    if (starts_over(heard.actions.finding)) {
        forget_all();
    }
    if (state.drained && state.unstarted == queue.tail) {
        m_speculative = m_settings.speculation.value_or(0);
    }
    // The last credit may be lost.
    if (heard.actions.timer == TimerAction::stop && is_owed_credit() && !state.failed) {
        heard.actions.timer = TimerAction::start_ack_timeout;
    }
    return heard;
}

RequesterActions UetInitiator::on_timeout(Requester& requester, SendQueue queue) {
    m_timeouts = static_cast<std::uint8_t>(std::min(m_timeouts + 1, 100));
    // With nothing in the network and something to send, it has only been kept waiting.
    const bool has_work = m_trimmed > 0 || requester.can_send(queue);
    if (m_in_flight == 0 && !requester.is_rnr_waiting() &&
        (has_work || !requester.awaits_response())) {
        m_probes = true;
        // A late ACK may yet take the work away, and leave only the wait.
        return {Finding::stale,
                requester.awaits_response() ? TimerAction::start_ack_timeout : TimerAction::stop};
    }
    forget_all();
    m_probes = true;
    return requester.on_timeout(queue);
}

}  // namespace hcasim::transport
