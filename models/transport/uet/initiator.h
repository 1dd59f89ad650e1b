#pragma once

#include <vector>

#include "models/base/units.h"
#include "models/transport/requester.h"
#include "models/wire/pds.h"

namespace hcasim::transport {

/// The sending end of an Ultra Ethernet packet delivery context. It lies beneath the QP's
/// requester, which cuts messages into packets and completes them. It knows which packets are in
/// the network, keeps to a window and to the receiver's credit, and resends what was trimmed.
/// It is a plain value with no clock.
class UetInitiator {
public:
    struct Settings {
        /// Reliable ordered delivery (ROD), with a go-back-N requester. If false, reliable
        /// unordered delivery (RUD), with a selective one.
        bool ordered = false;
        /// With receiver credits: the bytes that an idle sender may send without any.
        std::optional<std::uint32_t> speculation;
        /// The most PSNs that are tracked, as in Attributes::selective_window.
        std::uint32_t selective_window = kLeastSelectiveWindow;

        bool operator==(const Settings&) const = default;
    };

    struct Sent {
        Transmission transmission;
        wire::Pds pds;
    };

    struct Heard {
        RequesterActions actions;
        /// The bytes that this response shows to have left the network, whole or trimmed.
        std::uint32_t bytes = 0;
    };

    UetInitiator()
        : UetInitiator(
              {.ordered = false, .speculation = {}, .selective_window = kLeastSelectiveWindow},
              {}) {}
    UetInitiator(const Settings& settings, Psn first_psn)
        : m_settings(settings),
          m_oldest(first_psn),
          m_speculative(settings.speculation.value_or(0)),
          m_asks(settings.selective_window),
          m_is_trimmed(settings.selective_window),
          m_sizes(settings.selective_window) {}

    void set_window(std::uint32_t bytes) { m_window = bytes; }
    std::uint32_t in_flight() const { return m_in_flight; }
    /// The number of timeouts since the receiver was last heard from.
    std::uint32_t timeouts() const { return m_timeouts; }

    bool can_send(const Requester& requester, SendQueue queue) const;
    /// Takes the next packet to send. Call it only while can_send().
    Sent next_packet(Requester& requester, SendQueue queue);
    Heard on_response(Requester& requester, SendQueue queue, const wire::TransportHeader& response,
                      wire::Pds pds);
    RequesterActions on_timeout(Requester& requester, SendQueue queue);

    bool operator==(const UetInitiator&) const = default;

private:
    bool is_tracked(Psn psn) const { return psn.since(m_oldest) < m_settings.selective_window; }
    std::uint16_t& size_of(Psn psn) { return m_sizes[psn.value() & (m_sizes.size() - 1)]; }
    bool has_credit() const { return m_speculative > 0 || m_balance > 0; }
    bool is_held_back() const {
        return m_in_flight >= m_window || (m_settings.speculation && !has_credit());
    }
    bool is_owed_credit() const;
    void spend(std::uint32_t bytes);
    std::uint32_t credit_wanted(std::uint64_t backlog);
    void take_credit(std::uint32_t granted);

    Psn next_to_resend() const;
    /// Stops tracking a packet, and returns the bytes that it had in flight.
    std::uint32_t settle(Psn psn);
    void forget_all();
    Heard on_nack(Requester& requester, SendQueue queue, Psn psn);

    Settings m_settings;
    bool m_is_established = false;
    /// Set by a timeout: the next packet goes as a probe, regardless of the window and the credit.
    bool m_probes = false;
    std::uint8_t m_timeouts = 0;
    Psn m_oldest;
    std::uint32_t m_window = ~0U;
    std::uint32_t m_in_flight = 0;
    /// Packets in flight that ask for an ACK.
    std::uint32_t m_asking = 0;
    std::uint32_t m_trimmed = 0;
    std::uint32_t m_trimmed_bytes = 0;

    // Credit: the first two are in bytes, and the others cumulative, in wire::kCreditUnitBytes.
    std::int64_t m_speculative = 0;
    std::int64_t m_balance = 0;
    std::uint32_t m_granted = 0;
    std::uint32_t m_wanted = 0;

    PsnWindow m_asks;
    PsnWindow m_is_trimmed;
    /// Each packet's size, by PSN, or 0 if it is neither in flight nor trimmed.
    std::vector<std::uint16_t> m_sizes;
};

}  // namespace hcasim::transport
