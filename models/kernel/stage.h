#pragma once

#include <algorithm>

#include "models/base/calendar/resource.h"
#include "models/base/ring.h"
#include "models/kernel/kernel.h"
#include "models/kernel/sockets.h"

namespace hcasim::kernel {

/// The three numbers that make a stage cycle-approximate.
struct StageTiming {
    /// From an item's arrival until it can be handled.
    Time latency;
    /// The least time between two items.
    Time interval;
    /// Items held at once, those within the latency included.
    std::uint32_t depth = 1;
    /// For explanations.
    const char* name = "stage";
    /// The key that sets its depth.
    const char* setting = "depth";
};

/// A stage's way out. The next stage pushes back by withholding END_REQ. What the owner sends in
/// the meantime waits here, so an owner takes on no new work while blocked().
template <class Item>
class Output final : public Initiator<Item> {
public:
    Output(const char* name, Callback<> on_unblocked)
        : Initiator<Item>(name), m_on_unblocked(on_unblocked) {}

    bool blocked() const { return m_blocked; }

    void send(Item item) {
        if (m_blocked) {
            m_backlog.push(item);
            return;
        }
        sc_core::sc_time delay;
        if (m_held_until != Time{}) [[unlikely]] {
            delay = annotation_for(std::max(m_held_until, systemc_now()));
        }
        m_blocked = this->forward(item, tlm::BEGIN_REQ, delay) == tlm::TLM_ACCEPTED;
    }

    /// What is sent from now on is annotated to arrive no sooner than this.
    void hold_until(Time when) { m_held_until = std::max(m_held_until, when); }

private:
    tlm::tlm_sync_enum nb_transport_bw(Item& /*item*/, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& /*delay*/) override {
        m_blocked = false;
        while (!m_blocked && !m_backlog.empty()) {
            send(m_backlog.take());
        }
        if (!m_blocked) {
            m_on_unblocked();
        }
        return tlm::TLM_COMPLETED;
    }

    bool m_blocked = false;
    Time m_held_until;
    Ring<Item> m_backlog;
    Callback<> m_on_unblocked;
};

/// A stage's way in: a finite queue that offers each item to its owner when the timing allows.
/// The owner calls pop() once it is done with the item. If it does not, the stage is stalled, and
/// the item is offered again after resume().
template <class Item>
class Input final : public Target<Item> {
public:
    Input(const char* name, Calendar& calendar, StageTiming timing, Callback<Item&> handle)
        : Target<Item>(name),
          m_calendar(calendar),
          m_offer(calendar.event<&Input::offer, &Input::warm_offer>(this)),
          m_handle(handle),
          m_latency(timing.latency),
          m_interval(timing.interval),
          m_depth(timing.depth),
          m_probe(calendar.profiler().add(timing.name, ProbeKind::server)),
          m_room(calendar, std::string(timing.name) + " queue", ProbeKind::stage_shortage,
                 {timing.depth, "items", timing.setting}) {}

    bool empty() const { return m_queue.empty(); }
    Probe probe() const { return m_probe; }

    void pop() {
        m_queue.pop();
        m_room.hold(m_calendar, m_queue.size());
        repeat();
    }

    /// Keeps the item, and offers it again one interval later.
    void repeat() {
        m_stalled = false;
        hold_until(m_calendar.now() + m_interval, m_probe);
        m_calendar.profiler().busy(m_probe, m_interval);
    }

    void hold_until(Time when, Probe awaited) {
        if (when > m_next_start) {
            m_next_start = when;
            m_awaited = awaited;
        }
    }

    void resume() {
        if (m_stalled) {
            m_stalled = false;
            plan();
        }
    }

    /// Called shortly before each offer, to prefetch what handling the item will touch.
    void on_warm(Callback<> warm_others) { m_warm_others = warm_others; }

    void warm(WarmStep step) const {
        if (step == WarmStep::own_members) {
            prefetch<3>(this);
            prefetch(&m_probe);
        } else {
            m_queue.warm();
        }
    }

    Callback<> resumer() { return Callback<>::to<&Input::resume>(this); }

private:
    struct Slot {
        Time ready;
        Cause cause;
        Item item;
    };

    tlm::tlm_sync_enum nb_transport_fw(Item& item, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& delay) override {
        invariant(!m_full, "nothing is sent to a full stage");
        Time arrival = m_calendar.now();
        Cause cause = m_calendar.profiler().cause();
        if (delay.value() != 0) [[unlikely]] {
            arrival = annotated_time(m_calendar, delay);
            cause = m_calendar.profiler().after(cause, Probe::stand_in, arrival);
        }
        m_queue.push({arrival + m_latency, cause, item});
        plan();
        m_full = m_queue.size() >= m_depth;
        m_room.hold(m_calendar, m_queue.size());
        m_room.stall(m_calendar, m_full);
        return m_full ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
    }

    void plan() {
        if (m_planned || m_stalled || m_queue.empty()) {
            return;
        }
        m_planned = true;
        const Time start = std::max({m_queue.front().ready, m_next_start, m_calendar.now()});
        if (m_calendar.profiler().tracing()) [[unlikely]] {
            explain(start);
        }
        m_calendar.schedule(start, m_offer);
    }

    /// An item that starts as soon as it is ready owes nothing to the one before it.
    void explain(Time start) {
        Profiler& profiler = m_calendar.profiler();
        const bool unhindered = start == m_queue.front().ready;
        if (unhindered) {
            profiler.follow(m_queue.front().cause);
        }
        profiler.leg(unhindered ? m_probe : m_awaited, start);
    }

    void warm_offer() const {
        prefetch<2>(m_queue.front_address());
        m_warm_others();
    }

    void offer() {
        // A copy, because handling it may add to this queue and move its storage.
        Item item = m_queue.front().item;
        m_stalled = true;
        m_handle(item);
        m_planned = false;
        if (m_full && m_queue.size() < m_depth) {
            m_full = false;
            m_room.stall(m_calendar, false);
            this->backward(item, tlm::END_REQ);
        }
        plan();
    }

    bool m_planned = false;
    bool m_stalled = false;
    bool m_full = false;
    Probe m_awaited = Probe::unclaimed;
    Ring<Slot> m_queue;
    Time m_next_start;
    Calendar& m_calendar;
    Event m_offer;
    Callback<Item&> m_handle;
    Callback<> m_warm_others;
    Time m_latency;
    Time m_interval;
    std::uint32_t m_depth;
    Probe m_probe;
    Resource m_room;
};

}  // namespace hcasim::kernel
