#include "models/base/calendar/calendar.h"

#include <algorithm>
#include <exception>
#include <functional>

namespace hcasim {
namespace {

constexpr std::int64_t kNoSlot = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t kLeastKeptEntries = 256;

}  // namespace

Calendar::Calendar() : m_wheel(kSlots), m_next_window(kNoSlot) {}

std::uint32_t Calendar::next_id() {
    invariant(m_ids < (1U << kIdBits), "event ids fit their field");
    return m_ids++;
}

void Calendar::set_lookahead(Time lookahead, std::size_t least_entries) {
    m_window_slots = std::min(lookahead.in_ps() >> kSlotBits, kSlots / 2);
    m_least_in_window = least_entries;
    m_next_window = m_window_slots == 0 ? kNoSlot : 0;
}

std::uint64_t Calendar::key_of(const Entry& entry, std::size_t index) {
    return entry.order() << kIndexBits | index;
}

std::size_t Calendar::index_of(std::uint64_t key) {
    return key & ((std::uint64_t{1} << kIndexBits) - 1);
}

Time Calendar::time_of(std::uint64_t key) const {
    return Time::ps(m_slot * kSlotPs + static_cast<std::int64_t>(key >> (kIdBits + kIndexBits)));
}

/// An empty slot has no storage.
[[gnu::noinline]] void Calendar::make_room(std::size_t index) {
    constexpr std::size_t kLeastEntries = 4;
    std::vector<Entry>& entries = m_wheel[index];
    m_occupied[index / 64] |= std::uint64_t{1} << (index % 64);
    if (entries.empty() && !m_spare.empty()) {
        entries.swap(m_spare.back());
        m_spare.pop_back();
    }
    entries.reserve(std::max(kLeastEntries, 2 * entries.size()));
}

void Calendar::enter(Time when, const Event& event, std::uint64_t argument) {
    invariant(when >= m_now, "nothing is scheduled in the past");
    if (when < m_window_end) {
        invariant(event.region == m_region, "nothing reaches another region within the lookahead");
        const auto offset = static_cast<std::uint64_t>(when.in_ps() - m_slot * kSlotPs);
        m_window.add(event, argument, offset << kIdBits | event.id);
        return;
    }
    const auto region = static_cast<std::uint64_t>(event.region);
    const std::uint64_t key =
        (region << kSlotBits | (when.in_ps() & (kSlotPs - 1))) << kIdBits | event.id;
    const std::int64_t slot = when.in_ps() >> kSlotBits;
    std::vector<Entry>& entries = m_wheel[slot & (kSlots - 1)];
    const bool on_wheel = slot > m_slot && slot < m_slot + kSlots;
    if (on_wheel && m_running && !m_profiler.tracing() && entries.size() != entries.capacity())
        [[likely]] {
        entries.emplace_back().set(event, argument, key);
    } else {
        add_anywhere(when, event, argument, key);
    }
}

[[gnu::noinline]] void Calendar::add_anywhere(Time when, const Event& event, std::uint64_t argument,
                                              std::uint64_t key) {
    if (m_profiler.tracing()) {
        m_profiler.path().on_schedule(when, event.id);
    }
    const Entry entry{event.actions, event.owner, argument, key};
    const std::int64_t slot = when.in_ps() >> kSlotBits;
    if (slot == m_slot) {
        const std::uint64_t place = key_of(entry, m_current.size());
        m_current.emplace_back().set(event, argument, key);
        m_keys.insert(std::lower_bound(m_keys.begin(), m_keys.end(), place, std::greater{}), place);
    } else if (slot < m_slot + kSlots) {
        add_to_wheel(slot) = entry;
    } else {
        m_far.push({when, m_far_sequence++, entry});
    }
    if (!m_running) {
        m_on_outside_entry(when);
    }
}

std::int64_t Calendar::next_wheel_slot(std::int64_t first) const {
    for (std::int64_t slot = first; slot < m_slot + kSlots; slot = (slot | 63) + 1) {
        const auto index = static_cast<std::size_t>(slot & (kSlots - 1));
        const std::uint64_t bits = m_occupied[index / 64] >> (index % 64);
        if (bits != 0) {
            return slot + std::countr_zero(bits);
        }
    }
    return kNoSlot;
}

Time Calendar::next_time() const {
    if (!m_keys.empty()) {
        return time_of(m_keys.back());
    }
    const std::int64_t slot = next_wheel_slot(m_slot + 1);
    if (slot == kNoSlot) {
        return m_far.empty() ? Time::never() : m_far.top().when;
    }
    std::uint64_t offset = kSlotPs;
    for (const Entry& entry : m_wheel[slot & (kSlots - 1)]) {
        offset = std::min(offset, entry.order() >> kIdBits);
    }
    return Time::ps(slot * kSlotPs + static_cast<std::int64_t>(offset));
}

void Calendar::turn_to(std::int64_t slot) {
    m_slot = slot;
    // Far entries join a slot as soon as it is on the wheel, ahead of anything scheduled later.
    while (!m_far.empty() && m_far.top().when.in_ps() >> kSlotBits < m_slot + kSlots) {
        add_to_wheel(m_far.top().when.in_ps() >> kSlotBits) = m_far.top().entry;
        m_far.pop();
    }
}

void Calendar::close_slot(std::size_t index) {
    m_occupied[index / 64] &= ~(std::uint64_t{1} << (index % 64));
    std::vector<Entry> storage = std::exchange(m_wheel[index], {});
    // Hosts that start together fill a few slots, and in time every slot would be that large.
    if (storage.capacity() <= std::max(kLeastKeptEntries, 4 * storage.size())) {
        storage.clear();
        m_spare.push_back(std::move(storage));
    }
}

/// Returns false if the slots from the present one are better run in order of time.
bool Calendar::fill_window(Time limit) {
    // Only whole slots.
    m_next_window = std::min(m_slot + m_window_slots, limit.in_ps() >> kSlotBits);
    m_sources.clear();
    std::size_t entries = 0;
    for (std::int64_t slot = m_slot; slot < m_next_window; slot = next_wheel_slot(slot + 1)) {
        std::vector<Entry>& own = m_wheel[slot & (kSlots - 1)];
        m_sources.push_back({static_cast<std::uint64_t>(slot - m_slot), &own});
        entries += own.size();
    }
    if (entries < std::max<std::size_t>(m_least_in_window, 1) || m_profiler.enabled()) {
        return false;
    }
    const std::size_t taken = m_window.fill(m_sources);
    if (taken < m_sources.size()) {
        m_next_window = m_slot + static_cast<std::int64_t>(m_sources[taken].number);
    }
    for (const Window::Source& source : std::span(m_sources).first(taken)) {
        close_slot(source.entries - m_wheel.data());
    }
    return taken > 0;
}

void Calendar::run_region(std::uint64_t last_key) {
    const Time start = Time::ps(m_slot * kSlotPs);
    m_region = m_window.region();
    for (const Entry* entry = m_window.take(); entry != nullptr && entry->key <= last_key;
         entry = m_window.take()) {
        m_now = start + Time::ps(static_cast<std::int64_t>(entry->key >> kIdBits));
        ++m_executed;
        entry->run();
    }
}

/// After a failure the other regions go on up to its time, in case one of them fails sooner.
void Calendar::run_window() {
    m_window_end = Time::ps(m_next_window * kSlotPs);
    const std::uint64_t executed_before = m_executed;
    Time latest = m_now;
    std::uint64_t last_key = ~std::uint64_t{0};
    std::exception_ptr failure;
    while (m_window.open_next()) {
        try {
            run_region(last_key);
            latest = failure ? latest : std::max(latest, m_now);
        } catch (const SimulationError&) {
            if (!failure || m_now < latest) {
                failure = std::current_exception();
                latest = m_now;
                last_key = static_cast<std::uint64_t>(m_now.in_ps() - m_slot * kSlotPs + 1)
                           << kIdBits;
            }
        }
    }
    m_executed_in_windows += m_executed - executed_before;
    m_window_end = {};
    m_now = latest;
    turn_to(latest.in_ps() >> kSlotBits);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

bool Calendar::advance(Time limit) {
    while (true) {
        std::int64_t slot = next_wheel_slot(m_slot + 1);
        if (slot == kNoSlot && !m_far.empty()) {
            slot = m_far.top().when.in_ps() >> kSlotBits;
        }
        if (slot == kNoSlot || slot > limit.in_ps() >> kSlotBits) {
            return false;
        }
        m_now = Time::ps(slot * kSlotPs);
        turn_to(slot);
        if (slot < m_next_window || !fill_window(limit)) {
            break;
        }
        run_window();
    }

    const auto index = static_cast<std::size_t>(m_slot & (kSlots - 1));
    m_current.swap(m_wheel[index]);
    close_slot(index);
    for (std::size_t position = m_current.size(); position-- > 0;) {
        m_keys.push_back(key_of(m_current[position], position));
    }
    if (m_keys.size() == 1) {
        return true;
    }
    std::sort(m_keys.begin(), m_keys.end(), std::greater{});
    for (std::size_t place = 0; place < kPrefetchDistance; ++place) {
        prefetch_owner(place);
    }
    return true;
}

const Calendar::Entry* Calendar::upcoming(std::size_t places_ahead) const {
    return places_ahead < m_keys.size()
               ? &m_current[index_of(m_keys[m_keys.size() - 1 - places_ahead])]
               : nullptr;
}

void Calendar::prefetch_owner(std::size_t places_ahead) const {
    if (const Entry* soon = upcoming(places_ahead)) {
        soon->warm<4>();
    }
}

void Calendar::run_first() {
    prefetch_owner(kPrefetchDistance);
    if (const Entry* soon = upcoming(kWarmDistance);
        soon != nullptr && soon->actions->warm != nullptr) {
        soon->actions->warm(soon->owner);
    }
    const std::uint64_t key = m_keys.back();
    m_keys.pop_back();
    const Entry entry = m_current[index_of(key)];
    m_now = time_of(key);
    ++m_executed;
    if (m_profiler.enabled()) [[unlikely]] {
        m_profiler.on_run(m_now, entry.id());
    }
    m_region = entry.region();
    entry.run();
}

bool Calendar::run_until(Time limit) {
    const RegionScope scope(*this, m_region);
    m_running = true;
    while (m_running) {
        if ((m_keys.empty() && !advance(limit)) || time_of(m_keys.back()) > limit) {
            m_running = false;
            return true;
        }
        run_first();
    }
    return false;
}

}  // namespace hcasim
