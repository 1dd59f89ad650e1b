#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/base/replacement.h"

namespace hcasim {

class ParameterTable;

struct CacheParameters {
    /// With 0 entries, the owner takes every look-up as a hit.
    std::uint32_t entries = 0;
    std::uint32_t ways = 8;
    Replacement policy = Replacement::lru;
    /// Makes a testbench's own policy for each cache, which takes the place of `policy`.
    ReplacementFactory policy_factory;

    void declare(ParameterTable& table, const std::string& prefix, const std::string& contents);
};

/// The tags of a set-associative cache. A key's set is its remainder. Each line has one value for
/// the owner's use, such as when its fill ends. Sets take no memory until they are used.
class alignas(64) Cache {
public:
    Cache(const CacheParameters& parameters, Random random);

    std::uint32_t entries() const { return m_entries; }

    /// Counts as a use. Gives the line's value until the next call, or null.
    const std::uint64_t* find(std::uint64_t key) {
        if (!m_recent[0].holds(key)) {
            if (!m_recent[1].holds(key)) {
                return search(key);
            }
            std::swap(m_recent[0], m_recent[1]);
        }
        return &m_recent[0].value;
    }

    /// For a key that is absent. Returns the key that made room for it, if one had to.
    std::optional<std::uint64_t> insert(std::uint64_t key, std::uint64_t value);
    void erase(std::uint64_t key);

private:
    struct Recent {
        std::uint64_t key = 0;
        std::uint64_t value = 0;
        bool valid = false;

        bool holds(std::uint64_t wanted) const { return valid && key == wanted; }
    };

    using Set = std::vector<CacheLine>;

    const std::uint64_t* search(std::uint64_t key);
    const CacheLine* touch(std::uint64_t key);
    void touch_recent();
    void forget_recent(std::uint64_t key);
    void remember(const CacheLine& line);

    /// The last two lines used. Most look-ups end here, and touch no other memory. The built-in
    /// policies need to hear only the order of these hits, and only before the next search.
    std::array<Recent, 2> m_recent;
    std::uint32_t m_entries;
    std::uint32_t m_set_count;
    /// A testbench's own policy hears of every hit, so nothing is kept in m_recent for it.
    bool m_shows_every_hit;
    std::unique_ptr<ReplacementPolicy> m_policy;
    std::unordered_map<std::uint64_t, Set> m_sets;
};

}  // namespace hcasim
