#pragma once

#include <algorithm>

#include "models/base/calendar/resource.h"
#include "models/base/ring.h"
#include "models/kernel/kernel.h"
#include "models/kernel/link_ends.h"
#include "models/kernel/stage.h"

namespace hcasim::kernel {

/// The three numbers that make a stage cycle-approximate.
struct StageTiming {
    /// From an item's arrival until it can be handled.
    Time latency;
    /// The least time between two items.
    Time interval;
    /// Items held at once, those within the latency included.
    std::uint32_t depth = 1;
    /// The stage's name in --explain.
    const char* name = "stage";
    /// The key that sets its depth.
    const char* setting = "depth";
};

/// An item as a log shows it. Specialise this for a type of one's own.
template <class Item>
std::string describe(const Item& /*item*/) {
    return "an item";
}

/// A stage's way in: a finite queue that offers each item to its owner when the timing allows.
/// The owner calls pop() once it is done with the item. If it does not, the stage is stalled, and
/// the item is offered again after resume().
template <class Item>
class Input final : public Target<Item> {
public:
    Input(Stage& stage, const char* name, StageTiming timing, Callback<Item&> handle)
        : m_calendar(stage.calendar()),
          m_offer(m_calendar.event<&Input::offer>(this)),
          m_handle(handle),
          m_latency(timing.latency),
          m_interval(timing.interval),
          m_depth(timing.depth),
          m_probe(m_calendar.profiler().add(timing.name, ProbeKind::server)),
          m_room(m_calendar, std::string(timing.name) + " queue", ProbeKind::stage_shortage,
                 {timing.depth, "items", timing.setting}),
          m_tap(name, stage.m_last_queue) {
        stage.m_last_queue = &m_tap;
    }

    /// The monitor sees each item as it arrives. It must change nothing.
    void watch(std::function<void(const Item&)> monitor) {
        m_tap.watch_items([monitor = std::move(monitor)](const void* item) {
            monitor(*static_cast<const Item*>(item));
        });
    }

    bool empty() const { return m_queue.empty(); }
    Probe probe() const { return m_probe; }

    /// The first item is done with. The next is offered one interval later.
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

    /// After pop() or repeat(), for an item that takes this much longer than the interval.
    void linger(Time more) {
        m_next_start += more;
        m_calendar.profiler().busy(m_probe, more);
    }

    /// Nothing is offered before then. --explain blames the wait on `awaited`.
    void hold_until(Time when, Probe awaited) {
        if (when > m_next_start) {
            m_next_start = when;
            m_awaited = awaited;
        }
    }

    /// Offers the first item again, if the stage had left it.
    void resume() {
        if (m_stalled) {
            m_stalled = false;
            plan();
            show_status();
        }
    }

    Callback<> resumer() { return Callback<>::to<&Input::resume>(this); }

private:
    friend class hcasim::Prefetcher;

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
        if (m_tap.is_watched()) [[unlikely]] {
            m_tap.on_arrival(&item, [&item] { return describe(item); });
            show_status();
        }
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
        show_status();
    }

    void show_status() const {
        if (m_tap.is_watched()) [[unlikely]] {
            // While an item is being handled, m_stalled is set and m_planned still is.
            const QueueState state =
                m_stalled && !m_planned ? QueueState::stalled : QueueState::busy;
            m_tap.on_status({m_queue.size(), m_queue.empty() ? QueueState::idle : state, m_full});
        }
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
    Time m_latency;
    Time m_interval;
    std::uint32_t m_depth;
    Probe m_probe;
    Resource m_room;
    QueueTap m_tap;
};

}  // namespace hcasim::kernel
