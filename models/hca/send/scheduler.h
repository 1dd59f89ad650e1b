#pragma once

#include <array>

#include "models/hca/common/core.h"
#include "models/hca/context/context_caches.h"
#include "models/hca/context/gate.h"
#include "models/hca/context/queue_pair.h"
#include "models/hca/send/turn_order.h"

namespace hcasim::hca {

/// Gives turns to the QPs that have work, in a TurnOrder. A turn needs room in its lane's transmit
/// buffer, so a paused lane holds back only its own QPs.
class Scheduler : public kernel::Stage, public Turns, public TransmitBuffer {
public:
    struct Needs {
        ContextCaches& caches;
        Link<WqeSource> wqes;
    };

    Scheduler(const sc_core::sc_module_name& name, Core& core, const Needs& needs);

    kernel::Input<QueuePair*> doorbells;
    Gate<Grant> grants;

    /// Another order of turns, such as RTL, takes the place of the model's. Before any QP exists.
    void use(TurnOrder& order) { m_order = &order; }

    void configure(QueuePair& qp) override;
    void wake(QueuePair& qp) override;
    void take_back(Grant grant) override;
    void free_buffer(std::uint8_t lane, std::uint32_t bytes) override;

protected:
    /// Handles the first of `doorbells`, and pops it when it is done.
    virtual void on_doorbell(QueuePair*& qp);
    /// Arranges for the next turn. It is called when `grants` is no longer blocked.
    virtual void plan();

private:
    friend class hcasim::Prefetcher;

    void on_rate_allows();
    void watch_rates();
    void set_free_bytes(std::uint8_t lane, std::uint32_t bytes);
    void issue();
    void issue_new_turn();
    void issue_resumed_turn();
    void report_buffer() const;
    void report_prefetch(const QueuePair& qp) const;
    void report_windows(const QueuePair& qp) const;
    LaneMask lanes_to_serve() const;

    Core& m_core;
    Needs m_needs;
    std::uint32_t m_grant_bytes;
    /// The lanes that have room for a turn.
    LaneMask m_room;
    /// The lanes in m_resumed.
    LaneMask m_resuming = 0;
    bool m_planned = false;
    Time m_next_start;
    Time m_interval;
    Event m_issue;
    TurnOrder* m_order = &m_arbiters;
    std::array<std::uint32_t, link::kMostVirtualLanes> m_free_bytes{};
    LaneArbiters m_arbiters;
    Timer m_rate_timer;
    Probe m_rate_probe;
    Resource m_buffer;
    Resource m_prefetch;
    Resource m_window;
    Resource m_reads;
    Probe m_congestion_probe;
    /// By lane: turns whose contexts have come, and which wait only for buffer.
    std::vector<Ring<QueuePair*>> m_resumed;
};

}  // namespace hcasim::hca
