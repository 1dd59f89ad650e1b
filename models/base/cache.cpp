#include "models/base/cache.h"

#include <algorithm>

#include "models/base/error.h"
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
      m_shows_every_hit(parameters.policy_factory != nullptr),
      m_policy(m_shows_every_hit ? parameters.policy_factory()
                                 : make_replacement(parameters.policy, random)) {}

const CacheLine* Cache::touch(std::uint64_t key) {
    const auto found = m_sets.find(key % m_set_count);
    if (found == m_sets.end()) {
        return nullptr;
    }
    const auto line = std::ranges::find(found->second, key, &CacheLine::key);
    if (line == found->second.end()) {
        return nullptr;
    }
    m_policy->on_hit(*line);
    return &*line;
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

void Cache::remember(const CacheLine& line) {
    m_recent = {Recent{line.key, line.value, !m_shows_every_hit}, m_recent[0]};
}

const std::uint64_t* Cache::search(std::uint64_t key) {
    touch_recent();
    const CacheLine* line = touch(key);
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
        const std::size_t chosen = m_policy->victim(set);
        if (chosen >= set.size()) {
            throw SimulationError("a replacement policy has chosen a line that its set lacks");
        }
        const auto victim = set.begin() + static_cast<std::ptrdiff_t>(chosen);
        evicted = victim->key;
        forget_recent(victim->key);
        set.erase(victim);
    }
    set.push_back({.key = key, .value = value});
    m_policy->on_fill(set.back());
    remember(set.back());
    return evicted;
}

void Cache::erase(std::uint64_t key) {
    forget_recent(key);
    const auto found = m_sets.find(key % m_set_count);
    if (found != m_sets.end()) {
        std::erase_if(found->second, [key](const CacheLine& line) { return line.key == key; });
    }
}

}  // namespace hcasim
