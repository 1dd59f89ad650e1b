#include "models/transport/selective/scoreboard.h"

#include <algorithm>

namespace hcasim::transport {

void Scoreboard::on_executed_before(Psn end) {
    m_executed = std::max(m_executed, rank(end));
}

void Scoreboard::on_responses_sent_before(Psn end) {
    m_response_horizon = std::max(m_response_horizon, rank(end));
}

void Scoreboard::on_received(Psn psn) {
    if (rank(psn) < m_received.size()) {
        m_received.set(psn);
        m_request_horizon = std::max(m_request_horizon, rank(psn) + 1);
    }
}

bool Scoreboard::on_answer(Psn psn) {
    on_responses_sent_before(psn + 1);
    if (rank(psn) >= m_received.size() || m_answered.test(psn)) {
        return false;
    }
    m_answered.set(psn);
    return true;
}

void Scoreboard::on_refused(Psn psn, Psn unsent) {
    m_received.set(psn, false);
    m_resent.clear();
    m_after_repair.reset();
    m_given_up = rank(unsent);
}

void Scoreboard::on_timeout(Psn unsent) {
    m_received.clear();
    on_refused(m_oldest, unsent);
}

void Scoreboard::on_resent(Psn first, std::uint32_t count, Psn unsent) {
    for (std::uint32_t index = 0; index < count && rank(first + index) < m_received.size();
         ++index) {
        m_resent.set(first + index);
    }
    if (first == m_oldest) {
        m_after_repair = unsent;
    }
}

void Scoreboard::retire_oldest(Psn unsent) {
    for (PsnWindow* flags : {&m_received, &m_answered, &m_resent}) {
        flags->set(m_oldest, false);
    }
    for (std::uint32_t* mark :
         {&m_executed, &m_request_horizon, &m_response_horizon, &m_given_up}) {
        *mark -= *mark > 0 ? 1 : 0;
    }
    m_oldest = m_oldest + 1;
    // When its repair was sent is not recorded, so assume that it was just now.
    m_after_repair = m_resent.test(m_oldest) ? std::optional{unsent} : std::nullopt;
}

void Scoreboard::review_repair(std::uint32_t tolerance) {
    if (m_after_repair &&
        std::max(m_request_horizon, m_response_horizon) > rank(*m_after_repair) + tolerance) {
        m_resent.set(m_oldest, false);
        m_after_repair.reset();
    }
}

bool Scoreboard::overdue(Psn psn, std::uint32_t horizon, std::uint32_t tolerance) const {
    return rank(psn) < m_received.size() && !m_resent.test(psn) &&
           (rank(psn) < m_given_up || horizon > rank(psn) + 1 + tolerance);
}

bool Scoreboard::request_lost(Psn psn, std::uint32_t tolerance) const {
    // The responder may since have let go of the packet that it expects, whatever a late SACK says.
    const bool doubted = rank(psn) == m_executed && rank(psn) < m_given_up;
    return !executed(psn) && (doubted || !m_received.test(psn)) &&
           overdue(psn, m_request_horizon, tolerance);
}

bool Scoreboard::answer_lost(Psn psn, std::uint32_t tolerance) const {
    return executed(psn) && !answered(psn) && overdue(psn, m_response_horizon, tolerance);
}

std::uint32_t Scoreboard::reach(std::uint32_t tolerance) const {
    const std::uint32_t horizon = std::max(m_request_horizon, m_response_horizon);
    const std::uint32_t overtaken = horizon - std::min(horizon, tolerance);
    return std::min(std::max(overtaken, m_given_up), m_received.size());
}

}  // namespace hcasim::transport
