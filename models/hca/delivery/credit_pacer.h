#pragma once

#include <optional>

#include "models/hca/context/queue_pair.h"

namespace hcasim::hca {

/// Ultra Ethernet's receiver credits: hands the port's rate out to the senders that want some, in
/// turn.
class CreditPacer : Pinned {
public:
    struct Needs {
        Link<Replies> replies;
        Link<NetworkPort> port;
    };

    CreditPacer(Core& core, const Needs& needs) : m_core(core), m_needs(needs) {}

    /// The QP has a UetDelivery, whose sender may be owed credit.
    void review(QueuePair& qp);

private:
    void grant();
    void plan();

    Core& m_core;
    Needs m_needs;
    Ring<QueuePair*> m_turns;
    Time m_free_at;
    /// Made when credit is first wanted, which on most fabrics it never is.
    std::optional<Timer> m_timer;
};

}  // namespace hcasim::hca
