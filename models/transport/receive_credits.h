#pragma once

#include <cstdint>
#include <optional>

#include "models/transport/attributes.h"

namespace hcasim::transport {

/// The requester's half of end-to-end flow control. A request that needs a receive, and has no
/// credit for one, is sent as far as the packet that consumes it. That packet is a probe: it asks
/// for an ACK, and nothing follows it until the answer brings new credits or an RNR NAK.
class ReceiveCredits {
public:
    /// A request that consumes a receive has started. `consumer` is the packet that takes it.
    void on_start(Psn consumer) {
        if (m_limit && static_cast<std::int32_t>(m_started - *m_limit) >= 0) {
            m_probe = consumer;
        }
        ++m_started;
    }

    void on_request_acknowledged() { ++m_acknowledged; }

    void on_progress(Psn unacknowledged) {
        if (m_probe && m_probe->precedes(unacknowledged)) {
            m_probe.reset();
        }
    }

    /// Takes an ACK's credit count: the receives beyond those that acknowledged requests consumed.
    void on_advertisement(std::optional<std::uint32_t> credits) {
        m_limit.reset();
        if (credits) {
            m_limit = m_acknowledged + *credits;
        }
        if (!m_limit || static_cast<std::int32_t>(m_started - *m_limit) <= 0) {
            m_probe.reset();
        }
    }

    bool is_probe(Psn psn) const { return m_probe == psn; }
    bool holds_back(Psn psn) const { return m_probe && m_probe->precedes(psn); }
    bool operator==(const ReceiveCredits&) const = default;

private:
    std::uint32_t m_started = 0;
    std::uint32_t m_acknowledged = 0;
    /// How many requests that consume a receive may have started. Empty until the responder gives a
    /// count, which one with a shared receive queue never does.
    std::optional<std::uint32_t> m_limit;
    std::optional<Psn> m_probe;
};

}  // namespace hcasim::transport
