#include "models/base/cache.h"

#include <algorithm>

#include "models/base/parameters.h"

namespace hcasim {

void CacheParameters::declare(ParameterTable& table, const std::string& prefix,
                              const std::string& contents) {
    table.add(prefix + ".entries", entries, {0, 1 << 24},
              contents + " that the cache holds. 0 is a cache that never misses");
    table.add(prefix + ".ways", ways, {1, 1 << 16}, "Entries in each set");
    table.add_choice(prefix + ".policy", policy, {"lru", "fifo", "random"},
                     "Which entry of a full set makes room");
}

Cache::Cache(const CacheParameters& parameters, Random random)
    : m_entries(parameters.entries),
      m_set_count(std::max(1U, parameters.entries / parameters.ways)),
      m_policy(parameters.policy),
      m_random(random) {}

const Cache::Line* Cache::touch(std::uint64_t key) {
    const auto found = m_sets.find(key % m_set_count);
    if (found == m_sets.end()) {
        return nullptr;
    }
    Set& set = found->second;
    const auto line =
        std::find_if(set.begin(), set.end(), [key](const Line& held) { return held.key == key; });
    if (line == set.end()) {
        return nullptr;
    }
    if (m_policy != Replacement::lru) {
        return &*line;
    }
    std::rotate(line, line + 1, set.end());
    return &set.back();
}

void Cache::touch_recent() {
    for (const Recent& recent : {m_recent[1], m_recent[0]}) {
        if (recent.valid) {
            touch(recent.key);
        }
    }
}

void Cache::forget_recent(std::uint64_t key) {
    for (Recent& recent : m_recent) {
        recent.valid = recent.valid && recent.key != key;
    }
}

void Cache::remember(Line line) {
    m_recent = {Recent{line, true}, m_recent[0]};
}

const std::uint64_t* Cache::search(std::uint64_t key) {
    touch_recent();
    const Line* line = touch(key);
    if (line == nullptr) {
        return nullptr;
    }
    remember(*line);
    return &m_recent[0].value;
}

std::optional<std::uint64_t> Cache::insert(std::uint64_t key, std::uint64_t value) {
    touch_recent();
    // Entries that do not divide evenly go to the first sets.
    const std::uint64_t index = key % m_set_count;
    const std::uint32_t ways = m_entries / m_set_count + (index < m_entries % m_set_count ? 1 : 0);
    Set& set = m_sets[index];
    std::optional<std::uint64_t> evicted;
    if (!set.empty() && set.size() >= ways) {
        const auto victim =
            set.begin() + (m_policy == Replacement::random ? m_random.below(ways) : 0);
        evicted = victim->key;
        forget_recent(victim->key);
        set.erase(victim);
    }
    set.push_back({key, value});
    remember(set.back());
    return evicted;
}

void Cache::erase(std::uint64_t key) {
    forget_recent(key);
    const auto found = m_sets.find(key % m_set_count);
    if (found != m_sets.end()) {
        std::erase_if(found->second, [key](const Line& line) { return line.key == key; });
    }
}

}  // namespace hcasim
