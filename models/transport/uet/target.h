#pragma once

#include <utility>

#include "models/wire/headers.h"
#include "models/wire/pds.h"

namespace hcasim::transport {

/// The receiving end of an Ultra Ethernet packet delivery context, beneath the QP's responder. It
/// opens with the first request, answers trimmed ones, and tells the sender of marks and credit.
class UetTarget {
public:
    /// Notes a request, and returns whether it opens the context. An ECN mark sets `ack_request`.
    bool on_request(wire::TransportHeader& request, wire::Pds pds, bool is_marked) {
        request.ack_request = request.ack_request || is_marked;
        m_has_mark = m_has_mark || (is_marked && !pds.trimmed);
        if (m_wanted.precedes(wire::Psn{pds.credit})) {
            m_wanted = wire::Psn{pds.credit};
        }
        return !std::exchange(m_is_open, true);
    }

    wire::Pds nack_for(wire::Pds trimmed) const {
        wire::Pds pds = plain_reply();
        pds.retransmit = trimmed.retransmit;
        pds.last_hop = trimmed.last_hop;
        pds.nack = true;
        return pds;
    }

    /// The PDS header for the responder's next ACK.
    wire::Pds next_ack() {
        wire::Pds pds = plain_reply();
        pds.marked = std::exchange(m_has_mark, false);
        return pds;
    }

    /// The credit that the sender wants and has not been granted, in wire::kCreditUnitBytes.
    std::uint32_t credit_owed() const { return m_wanted.since(m_granted); }

    /// Grants credit, and returns the packet's PDS header. `units` must not exceed credit_owed().
    wire::Pds grant(std::uint32_t units) {
        m_granted = m_granted + units;
        wire::Pds pds = plain_reply();
        pds.grants = true;
        return pds;
    }

    bool operator==(const UetTarget&) const = default;

private:
    wire::Pds plain_reply() const { return {.credit = m_granted.value() & wire::kCreditMask}; }

    bool m_is_open = false;
    bool m_has_mark = false;
    // Cumulative credit, which wraps as a PSN does.
    wire::Psn m_wanted;
    wire::Psn m_granted;
};

}  // namespace hcasim::transport
