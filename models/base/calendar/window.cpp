#include "models/base/calendar/window.h"

#include <algorithm>
#include <utility>

#include "models/base/error.h"

namespace hcasim {
namespace {

std::size_t number_of(Region region) {
    return static_cast<std::size_t>(region);
}

/// They are in order of their slots already, so few are out of place.
void sort_by_key(std::span<CalendarEntry> entries) {
    constexpr std::size_t kMostInserted = 1024;
    if (entries.size() > kMostInserted) {
        std::ranges::stable_sort(entries, {}, &CalendarEntry::key);
        return;
    }
    for (std::size_t index = 1; index < entries.size(); ++index) {
        if (entries[index - 1].key > entries[index].key) {
            const CalendarEntry entry = entries[index];
            std::size_t place = index;
            for (; place > 0 && entries[place - 1].key > entry.key; --place) {
                entries[place] = entries[place - 1];
            }
            entries[place] = entry;
        }
    }
}

}  // namespace

Region Window::add_region() {
    invariant(m_places.size() < (1U << (64 - Entry::kOrderBits)), "regions fit their field");
    m_places.emplace_back();
    m_first_warmers.push_back(m_first_warmers.back());
    return static_cast<Region>(m_places.size() - 1);
}

void Window::on_warm(Region region, Callback<WarmStep> warm, std::uint32_t least_entries) {
    const std::size_t next = number_of(region) + 1;
    m_warmers.insert(m_warmers.begin() + m_first_warmers[next], {warm, least_entries});
    for (std::uint32_t& first : std::span(m_first_warmers).subspan(next)) {
        ++first;
    }
}

std::size_t Window::fill(std::span<const Source> sources) {
    std::ranges::fill(m_places, 0);
    std::size_t taken = 0;
    for (; taken < sources.size(); ++taken) {
        const Slot& slot = *sources[taken].entries;
        for (const Entry& entry : slot) {
            ++m_places[number_of(entry.region())];
        }
        if (m_places[number_of(Region::everywhere)] != 0) {
            for (const Entry& entry : slot) {
                --m_places[number_of(entry.region())];
            }
            break;
        }
    }

    m_shares.clear();
    std::uint32_t total = 0;
    // To and fro, so that a window starts with the regions that are still in the cache.
    m_goes_back = !m_goes_back;
    const auto regions = static_cast<std::uint32_t>(m_places.size());
    for (std::uint32_t step = 0; step < regions; ++step) {
        const std::uint32_t region = m_goes_back ? regions - 1 - step : step;
        if (const std::uint32_t count = std::exchange(m_places[region], total); count > 0) {
            m_shares.push_back({region, count});
            total += count;
        }
    }
    m_entries.resize(std::max(m_entries.size(), total + kPrefetchDistance));
    for (const auto& [number, slot] : sources.first(taken)) {
        for (const Entry& entry : *slot) {
            Entry& copy = m_entries[m_places[number_of(entry.region())]++];
            copy = entry;
            copy.key = number << Entry::kOrderBits | entry.order();
        }
    }
    // take_filled() looks beyond the end.
    std::fill_n(m_entries.begin() + total, kPrefetchDistance, m_entries.front());
    m_opened = 0;
    m_end = m_entries.data();
    return taken;
}

bool Window::open_next() {
    if (m_opened == m_shares.size()) {
        return false;
    }
    warm(m_opened + 1, WarmStep::further);
    warm(m_opened + 2, WarmStep::through_pointers);
    warm(m_opened + 3, WarmStep::own_members);
    m_next = m_end;
    m_end += m_shares[m_opened++].count;
    sort_by_key({m_next, m_end});
    m_next_added = m_added.data();
    m_added_end = m_added.data();
    return true;
}

void Window::warm(std::size_t share, WarmStep step) const {
    if (share >= m_shares.size()) {
        return;
    }
    const auto [region, count] = m_shares[share];
    for (std::uint32_t index = m_first_warmers[region]; index < m_first_warmers[region + 1];
         ++index) {
        if (count >= m_warmers[index].least_entries) {
            m_warmers[index].warm(step);
        }
    }
}

[[gnu::noinline]] void Window::add_with_more_room(const Event& event, std::uint64_t argument,
                                                  std::uint64_t key) {
    constexpr std::size_t kLeast = 64;
    std::vector<Entry> larger(m_next_added, m_added_end);
    const std::size_t waiting = larger.size();
    larger.resize(std::max({kLeast, 2 * waiting, m_added.size()}));
    m_added = std::move(larger);
    m_next_added = m_added.data();
    m_added_end = m_added.data() + waiting;
    insert(event, argument, key);
}

}  // namespace hcasim
