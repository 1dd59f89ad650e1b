#include "models/base/calendar.h"

#include <algorithm>
#include <functional>

namespace hcasim {
namespace {

constexpr std::int64_t kNoSlot = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t kLeastKeptEntries = 256;

}  // namespace

Calendar::Calendar() : m_wheel(kSlots) {}

std::uint32_t Calendar::next_id() {
    invariant(m_ids < (1U << kIdBits), "event ids fit their field");
    return m_ids++;
}

std::uint64_t Calendar::key_of(const Entry& entry, std::size_t index) {
    return (std::uint64_t{entry.offset_ps} << kIdBits | entry.id) << kIndexBits | index;
}

std::size_t Calendar::index_of(std::uint64_t key) {
    return key & ((std::uint64_t{1} << kIndexBits) - 1);
}

Time Calendar::time_of(std::uint64_t key) const {
    return Time::ps(m_slot * kSlotPs + static_cast<std::int64_t>(key >> (kIdBits + kIndexBits)));
}

void Calendar::open_slot(std::size_t index) {
    m_occupied[index / 64] |= std::uint64_t{1} << (index % 64);
    if (!m_spare.empty()) {
        m_wheel[index] = std::move(m_spare.back());
        m_spare.pop_back();
    }
}

void Calendar::add_anywhere(Time when, const Entry& entry) {
    if (m_profiler.tracing()) {
        m_profiler.path().on_schedule(when, entry.id);
    }
    const std::int64_t slot = when.in_ps() >> kSlotBits;
    if (slot == m_slot) {
        const std::uint64_t key = key_of(entry, m_current.size());
        m_current.push_back(entry);
        m_keys.insert(std::lower_bound(m_keys.begin(), m_keys.end(), key, std::greater{}), key);
    } else if (slot < m_slot + kSlots) {
        add_to_wheel(slot, entry);
    } else {
        m_far.push({when, m_far_sequence++, entry});
    }
    if (!m_running) {
        m_on_outside_entry(when);
    }
}

std::int64_t Calendar::next_wheel_slot() const {
    for (std::int64_t slot = m_slot + 1; slot < m_slot + kSlots; slot = (slot | 63) + 1) {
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
    const std::int64_t slot = next_wheel_slot();
    if (slot == kNoSlot) {
        return m_far.empty() ? Time::never() : m_far.top().when;
    }
    std::uint32_t offset = kSlotPs;
    for (const Entry& entry : m_wheel[slot & (kSlots - 1)]) {
        offset = std::min(offset, entry.offset_ps);
    }
    return Time::ps(slot * kSlotPs + offset);
}

bool Calendar::advance(Time limit) {
    std::int64_t slot = next_wheel_slot();
    if (slot == kNoSlot && !m_far.empty()) {
        slot = m_far.top().when.in_ps() >> kSlotBits;
    }
    if (slot == kNoSlot || slot > limit.in_ps() >> kSlotBits) {
        return false;
    }
    m_slot = slot;
    m_now = Time::ps(slot * kSlotPs);
    // Far entries join a slot as soon as it is on the wheel, ahead of anything scheduled later.
    while (!m_far.empty() && m_far.top().when.in_ps() >> kSlotBits < m_slot + kSlots) {
        add_to_wheel(m_far.top().when.in_ps() >> kSlotBits, m_far.top().entry);
        m_far.pop();
    }

    const auto index = static_cast<std::size_t>(slot & (kSlots - 1));
    m_occupied[index / 64] &= ~(std::uint64_t{1} << (index % 64));
    // Hosts that start together fill a few slots, and in time every slot would be that large.
    if (m_current.capacity() <= std::max(kLeastKeptEntries, 4 * m_current.size())) {
        m_current.clear();
        m_spare.push_back(std::move(m_current));
    }
    m_current = std::move(m_wheel[index]);
    m_wheel[index].clear();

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
        prefetch<4>(soon->owner);
        prefetch(std::bit_cast<const void*>(soon->argument));
    }
}

void Calendar::run_first() {
    prefetch_owner(kPrefetchDistance);
    if (const Entry* soon = upcoming(kWarmDistance)) {
        soon->actions->warm(soon->owner);
    }
    const std::uint64_t key = m_keys.back();
    m_keys.pop_back();
    const Entry entry = m_current[index_of(key)];
    m_now = time_of(key);
    ++m_executed;
    if (m_profiler.tracing()) [[unlikely]] {
        m_profiler.path().on_run(m_now, entry.id);
    }
    entry.actions->call(entry.owner, entry.argument);
}

bool Calendar::run_until(Time limit) {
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
