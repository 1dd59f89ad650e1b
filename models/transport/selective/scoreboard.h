#pragma once

#include <optional>

#include "models/transport/selective/psn_window.h"

namespace hcasim::transport {

/// Selective recovery at the requester: what is known of each outstanding PSN, and which of them to
/// take as lost. Positions are kept as counts of PSNs from the oldest unacknowledged one.
class Scoreboard {
public:
    Scoreboard() = default;
    Scoreboard(Psn oldest, std::uint32_t window)
        : m_oldest(oldest), m_received(window), m_answered(window), m_resent(window) {}

    /// The responder has executed every request before `end`.
    void on_executed_before(Psn end);
    /// The responder has sent every response before `end`.
    void on_responses_sent_before(Psn end);
    /// The responder has received this request packet ahead of its turn.
    void on_received(Psn psn);
    /// Records a read or atomic response. Returns false for a duplicate, or one beyond the window.
    bool on_answer(Psn psn);
    /// The responder has dropped this packet, and wants it again.
    void on_refused(Psn psn, Psn unsent);
    /// After a timeout, takes every unacknowledged packet as lost, whatever selective ACKs said.
    void on_timeout(Psn unsent);
    void on_resent(Psn first, std::uint32_t count, Psn unsent);
    /// Slides the window past the oldest PSN, which needs nothing more.
    void retire_oldest(Psn unsent);
    /// Takes the oldest PSN as lost again, if packets sent after its retransmission have arrived.
    void review_repair(std::uint32_t tolerance);

    /// How many outstanding packets the responder is known to have.
    std::uint32_t received() const { return m_received.count(); }
    bool executed(Psn psn) const { return rank(psn) < m_executed; }
    bool answered(Psn psn) const { return m_answered.test(psn); }
    // A PSN is lost once more than `tolerance` later ones have been heard of.
    bool request_lost(Psn psn, std::uint32_t tolerance) const;
    bool answer_lost(Psn psn, std::uint32_t tolerance) const;
    /// How many PSNs, from the oldest on, could count as lost. No later one can.
    std::uint32_t reach(std::uint32_t tolerance) const;

    bool operator==(const Scoreboard&) const = default;

private:
    std::uint32_t rank(Psn psn) const { return psn.since(m_oldest); }
    bool overdue(Psn psn, std::uint32_t horizon, std::uint32_t tolerance) const;

    Psn m_oldest;
    std::uint32_t m_executed = 0;
    std::uint32_t m_request_horizon = 0;
    std::uint32_t m_response_horizon = 0;
    /// The PSNs before this position count as lost without evidence, after a timeout or a NAK.
    std::uint32_t m_given_up = 0;
    /// The first PSN sent after the oldest was resent.
    std::optional<Psn> m_after_repair;
    PsnWindow m_received;
    PsnWindow m_answered;
    PsnWindow m_resent;
};

}  // namespace hcasim::transport
