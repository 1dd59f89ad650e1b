#pragma once

#include <memory>

#include "models/hca/common/core.h"
#include "models/hca/context/context_caches.h"
#include "models/hca/context/gate.h"
#include "models/hca/context/queue_pair.h"
#include "models/hca/send/function_turns.h"
#include "models/hca/send/outlet.h"

namespace hcasim::hca {

/// Gives turns to the QPs that have work, in a TurnOrder. A turn needs room in the transmit buffer
/// of its lane and outlet, so a paused lane or port holds back only its own QPs.
class Scheduler : public kernel::Stage, public Turns, public TransmitBuffer {
public:
    struct Needs {
        ContextCaches& caches;
        Link<WqeSource> wqes;
        Link<NetworkPort> port;
    };

    Scheduler(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    kernel::Input<QueuePair*> doorbells;
    Gate<Grant> grants;

    /// Another order of turns, such as RTL, takes the place of the model's. Before any QP exists.
    void use(TurnOrder& order) { m_outlets[0].use(order); }

    void configure(QueuePair& qp) override;
    void wake(QueuePair& qp) override;
    void take_back(Grant grant) override;
    void free_buffer(wire::Receipt receipt) override;

protected:
    /// Handles the first of `doorbells`, and pops it when it is done.
    virtual void on_doorbell(QueuePair*& qp);
    /// Arranges for the next turn. It is called when `grants` is no longer blocked.
    virtual void plan();

private:
    friend class hcasim::Prefetcher;

    void on_rate_allows();
    void watch_rates();
    void issue();
    void issue_new_turn(Outlet& from);
    void issue_resumed_turn(Outlet& from);
    std::uint32_t note_turn(const QueuePair& qp);
    void report_buffer();
    void report_prefetch(const QueuePair& qp, bool is_alone) const;
    void report_windows(const QueuePair& qp, bool is_alone) const;
    bool can_serve(const Outlet& own, std::uint32_t line) const;
    Outlet* next_outlet_of(std::uint32_t line);
    Outlet* next_outlet();

    Core& m_core;
    Needs m_needs;
    std::uint32_t m_grant_bytes;
    std::uint32_t m_outlets_of_a_line;
    /// The outlet whose turn has been planned, or null.
    Outlet* m_chosen = nullptr;
    Time m_next_start;
    Time m_interval;
    Event m_issue;
    /// Null unless functions are kept apart.
    std::unique_ptr<FunctionTurns> m_functions;
    OneOrMore<Outlet> m_outlets;
    Timer m_rate_timer;
    Probe m_rate_probe;
    Resource m_buffer;
    Resource m_prefetch;
    Resource m_window;
    Resource m_reads;
    Probe m_congestion_probe;
    /// For each line, which of its outlets had the last turn.
    OneOrMore<std::uint32_t> m_last_served;
};

}  // namespace hcasim::hca
