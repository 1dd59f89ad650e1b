#include "models/base/cache.h"

#include <gmock/gmock.h>

#include <list>

namespace hcasim {
namespace {

/// Looks each key up, fills it on a miss, and counts the misses.
int misses_of(Cache& cache, const std::vector<std::uint64_t>& keys) {
    int misses = 0;
    for (const std::uint64_t key : keys) {
        if (cache.find(key) == nullptr) {
            cache.insert(key, key);
            ++misses;
        }
    }
    return misses;
}

TEST(Cache, ThePoliciesGiveTheTextbookCounts) {
    // Belady's string, on which FIFO does worse with four frames than with three.
    const std::vector<std::uint64_t> keys{1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5};
    for (const auto& [entries, policy, expected] : {std::tuple{3U, Replacement::fifo, 9},
                                                    {4U, Replacement::fifo, 10},
                                                    {3U, Replacement::lru, 10},
                                                    {4U, Replacement::lru, 8}}) {
        Cache cache({entries, entries, policy}, Random(1));
        EXPECT_EQ(misses_of(cache, keys), expected) << entries;
    }
}

class LeastFrequentlyUsed final : public ReplacementPolicy {
    void on_hit(CacheLine& line) override { ++line.note; }
    std::size_t victim(std::span<CacheLine> set) override {
        return std::ranges::min_element(set, {}, &CacheLine::note) - set.begin();
    }
};

TEST(Cache, APolicyOfOnesOwnHearsOfEveryHit) {
    Cache cache({.entries = 2,
                 .ways = 2,
                 .policy_factory =
                     [] {
                         return std::make_unique<LeastFrequentlyUsed>();
                     }},
                Random(1));
    EXPECT_EQ(misses_of(cache, {1, 1, 1, 1, 2, 2, 2}), 2);
    EXPECT_EQ(cache.insert(3, 0), 2);
}

TEST(Cache, KeysOfOneSetConflictWhileOtherSetsAreEmpty) {
    Cache direct({8, 1}, Random(1));
    EXPECT_EQ(misses_of(direct, {0, 8, 0, 8}), 4);
    Cache two_way({8, 2}, Random(1));
    EXPECT_EQ(misses_of(two_way, {0, 8, 0, 8}), 2);
}

TEST(Cache, HoldsAllItsEntriesWhenTheWaysDoNotDivideThem) {
    Cache cache({7, 3}, Random(1));
    const std::vector<std::uint64_t> keys{0, 1, 2, 3, 4, 5, 6};
    EXPECT_EQ(misses_of(cache, keys), 7);
    EXPECT_EQ(misses_of(cache, keys), 0);
    EXPECT_EQ(cache.insert(7, 0), 1);
}

TEST(Cache, RandomReplacementKeepsPartOfALoopThatDefeatsLru) {
    std::vector<std::uint64_t> keys;
    for (std::uint64_t step = 0; step < 900; ++step) {
        keys.push_back(step % 9);
    }
    Cache lru({8, 8, Replacement::lru}, Random(1));
    Cache random({8, 8, Replacement::random}, Random(1));
    EXPECT_EQ(misses_of(lru, keys), 900);
    // The victim is on average four and a half steps away.
    EXPECT_NEAR(misses_of(random, keys), 900 / 4.5, 30);
}

TEST(Cache, AgreesWithPlainListsOnRandomTraffic) {
    Cache cache({6, 3}, Random(1));
    std::array<std::list<std::uint64_t>, 2> sets;
    Random random(7);
    for (int step = 0; step < 20'000; ++step) {
        const std::uint64_t key = random.below(10);
        std::list<std::uint64_t>& set = sets[key % 2];
        const bool held = set.remove(key) == 1;
        if (random.chance(0.05)) {
            cache.erase(key);
            continue;
        }
        const std::uint64_t* value = cache.find(key);
        ASSERT_EQ(value != nullptr ? *value : 0, held ? key + 100 : 0) << step;
        if (!held) {
            ASSERT_EQ(cache.insert(key, key + 100),
                      set.size() == 3 ? std::optional{set.back()} : std::nullopt);
            set.resize(std::min<std::size_t>(set.size(), 2));
        }
        set.push_front(key);
    }
}

}  // namespace
}  // namespace hcasim
