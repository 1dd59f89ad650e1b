#pragma once

#include <optional>

#include "models/transport/selective/psn_window.h"

namespace hcasim::transport {

/// Selective recovery at the requester: what is known of each outstanding PSN, and which of them
/// to take as lost. Each mark is a count of PSNs from the oldest unacknowledged one.
class Scoreboard {
public:
    Scoreboard() = default;
    Scoreboard(Psn oldest, std::uint32_t window)
        : m_oldest(oldest), m_received(window), m_answered(window), m_resent(window) {}

    /// The responder has executed every request before `end`.
    void on_executed_before(Psn end);
    /// It has sent every response before `end`.
    void on_responses_sent_before(Psn end);
    /// It has this request packet, ahead of its turn.
    void on_received(Psn psn);
    /// A read or atomic response. Returns false for a duplicate, or one beyond the window.
    bool on_answer(Psn psn);
    /// The responder has let go of this packet, and wants it again.
    void on_refused(Psn psn, Psn unsent);
    /// Nothing that is not acknowledged can be trusted to have arrived.
    void on_timeout(Psn unsent);
    void on_resent(Psn first, std::uint32_t count, Psn unsent);
    /// The oldest PSN is settled.
    void retire_oldest(Psn unsent);
    /// Takes the oldest PSN as lost again, if what was sent after its repair has arrived.
    void review_repair(std::uint32_t tolerance);

    /// How many outstanding packets the responder is known to have.
    std::uint32_t received() const { return m_received.count(); }
    bool executed(Psn psn) const { return rank(psn) < m_executed; }
    bool answered(Psn psn) const { return m_answered.test(psn); }
    // A PSN is lost once more than `tolerance` later ones have been heard of.
    bool request_lost(Psn psn, std::uint32_t tolerance) const;
    bool answer_lost(Psn psn, std::uint32_t tolerance) const;
    /// No PSN this far or further from the oldest can be lost.
    std::uint32_t reach(std::uint32_t tolerance) const;

    bool operator==(const Scoreboard&) const = default;

private:
    std::uint32_t rank(Psn psn) const { return psn.since(m_oldest); }
    bool overdue(Psn psn, std::uint32_t horizon, std::uint32_t tolerance) const;

    Psn m_oldest;
    std::uint32_t m_executed = 0;
    std::uint32_t m_request_horizon = 0;
    std::uint32_t m_response_horizon = 0;
    /// Lost without evidence, after a timeout or an RNR NAK.
    std::uint32_t m_given_up = 0;
    /// The first PSN sent after the oldest was resent.
    std::optional<Psn> m_after_repair;
    PsnWindow m_received;
    PsnWindow m_answered;
    PsnWindow m_resent;
};

}  // namespace hcasim::transport
