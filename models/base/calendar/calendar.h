#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <queue>
#include <type_traits>
#include <utility>
#include <vector>

#include "models/base/calendar/window.h"
#include "models/base/callback.h"
#include "models/base/error.h"
#include "models/base/pinned.h"
#include "models/base/prefetch.h"
#include "models/base/profiler/profiler.h"
#include "models/base/time.h"

namespace hcasim {

/// The event queue: a timing wheel for the near future and a heap for the rest. Entries run in
/// order of time, then event id, then scheduling.
class Calendar : Pinned {
public:
    Calendar();

    /// `Method` takes nothing, or one trivially copyable argument of eight bytes.
    template <auto Method, class Owner>
    Event event(Owner* owner) {
        static constexpr EventActions kActions{call_method<Method, Owner>, nullptr,
                                               takes_pointer(Method)};
        return {&kActions, owner, next_id(), m_region};
    }

    /// A cluster's state outgrows the caches. Given the least time that anything takes from one
    /// region to another, the calendar may run that much of one region before it turns to the next.
    /// Each region sees what it would have seen anyway. Zero keeps all entries in order of time.
    void set_lookahead(Time lookahead, std::size_t least_entries = kLeastInWindow);
    Region add_region() { return m_window.add_region(); }
    /// That of the running entry, or of the innermost RegionScope. New events belong to it.
    Region region() const { return m_region; }
    /// Prefetches part of the present region, shortly before a turn that starts with at least so
    /// many entries. It changes nothing.
    void on_warm(Callback<WarmStep> warm, std::uint32_t least_entries = 1) {
        m_window.on_warm(m_region, warm, least_entries);
    }

    template <class Argument = std::uint64_t>
    void schedule(Time when, const Event& event, Argument argument = {}) {
        enter(when, event, std::bit_cast<std::uint64_t>(argument));
    }

    Profiler& profiler() { return m_profiler; }
    Time now() const { return m_now; }
    /// When the first entry is due, or Time::never().
    Time next_time() const;
    bool empty() const { return next_time() == Time::never(); }
    std::uint64_t executed() const { return m_executed; }
    /// How many of them ran a region at a time.
    std::uint64_t executed_in_windows() const { return m_executed_in_windows; }

    /// Runs each entry due at or before `limit`. Returns false if stop() cut that short.
    bool run_until(Time limit = Time::never());
    void stop() { m_running = false; }

    /// Asks whoever drives the calendar never to run it ahead of SystemC's time, as traces and logs
    /// need. That is slower, and changes no result.
    void keep_in_step() { m_keeps_in_step = true; }
    bool keeps_in_step() const { return m_keeps_in_step; }

    /// Tells whoever drives the calendar of entries made while it is not running.
    void on_outside_entry(Callback<Time> callback) { m_on_outside_entry = callback; }

private:
    friend class RegionScope;
    using Entry = CalendarEntry;

    static constexpr unsigned kSlotBits = Entry::kSlotBits;
    static constexpr unsigned kIdBits = Entry::kIdBits;
    /// With fewer entries, a window is not worth sorting by region.
    static constexpr std::size_t kLeastInWindow = 256;
    static constexpr std::int64_t kSlotPs = 1 << kSlotBits;
    static constexpr std::int64_t kSlots = 2048;
    static constexpr std::size_t kPrefetchDistance = 5;
    static constexpr std::size_t kWarmDistance = 2;
    static constexpr unsigned kIndexBits = 64 - kSlotBits - kIdBits;

    struct FarEntry {
        Time when;
        std::uint64_t sequence;
        Entry entry;

        bool operator<(const FarEntry& other) const {
            return when != other.when ? when > other.when : sequence > other.sequence;
        }
    };

    template <auto Method, class Owner>
    static void call_method(void* owner, std::uint64_t argument) {
        dispatch(static_cast<Owner*>(owner), Method, argument);
    }

    template <class Base, class... Arguments>
    static constexpr bool takes_pointer(void (Base::* /*method*/)(Arguments...)) {
        return (std::is_pointer_v<Arguments> || ...);
    }

    template <class Owner, class Base>
    static void dispatch(Owner* owner, void (Base::*method)(), std::uint64_t /*argument*/) {
        (owner->*method)();
    }

    template <class Owner, class Base, class Argument>
    static void dispatch(Owner* owner, void (Base::*method)(Argument), std::uint64_t argument) {
        (owner->*method)(std::bit_cast<Argument>(argument));
    }

    Entry& add_to_wheel(std::int64_t slot) {
        const auto index = static_cast<std::size_t>(slot & (kSlots - 1));
        std::vector<Entry>& entries = m_wheel[index];
        if (entries.size() == entries.capacity()) [[unlikely]] {
            make_room(index);
        }
        return entries.emplace_back();
    }

    void enter(Time when, const Event& event, std::uint64_t argument);
    static std::uint64_t key_of(const Entry& entry, std::size_t index);
    static std::size_t index_of(std::uint64_t key);
    Time time_of(std::uint64_t key) const;
    std::uint32_t next_id();
    void make_room(std::size_t index);
    void add_anywhere(Time when, const Event& event, std::uint64_t argument, std::uint64_t key);
    std::int64_t next_wheel_slot(std::int64_t first) const;
    void turn_to(std::int64_t slot);
    void close_slot(std::size_t index);
    bool advance(Time limit);
    bool fill_window(Time limit);
    void run_window();
    void run_region(std::uint64_t last_key);
    const Entry* upcoming(std::size_t places_ahead) const;
    void prefetch_owner(std::size_t places_ahead) const;
    void run_first();

    Time m_now;
    /// Zero outside a window.
    Time m_window_end;
    std::int64_t m_slot = 0;
    Region m_region = Region::everywhere;
    bool m_running = false;
    bool m_keeps_in_step = false;
    std::uint32_t m_ids = 0;
    std::uint64_t m_executed = 0;
    Window m_window;
    std::vector<Entry> m_current;
    /// The order of m_current, with the first to run at the back.
    std::vector<std::uint64_t> m_keys;
    std::vector<std::vector<Entry>> m_wheel;
    std::array<std::uint64_t, kSlots / 64> m_occupied{};
    /// Storage of finished slots, reused while it is still in the cache.
    std::vector<std::vector<Entry>> m_spare;
    std::priority_queue<FarEntry> m_far;
    std::uint64_t m_far_sequence = 0;
    Callback<Time> m_on_outside_entry;
    Profiler m_profiler;

    std::int64_t m_window_slots = 0;
    std::size_t m_least_in_window = 0;
    /// No window starts before this slot.
    std::int64_t m_next_window;
    std::vector<Window::Source> m_sources;
    std::uint64_t m_executed_in_windows = 0;
};

/// Events that are made while it lasts belong to the region.
class RegionScope : Pinned {
public:
    RegionScope(Calendar& calendar, Region region)
        : m_calendar(calendar), m_outer(std::exchange(calendar.m_region, region)) {}
    ~RegionScope() { m_calendar.m_region = m_outer; }

private:
    Calendar& m_calendar;
    Region m_outer;
};

}  // namespace hcasim
