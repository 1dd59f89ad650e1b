#include "models/base/replacement.h"

#include <algorithm>

namespace hcasim {
namespace {

class LeastRecentlyUsed final : public ReplacementPolicy {
public:
    void on_fill(CacheLine& line) override { on_hit(line); }
    void on_hit(CacheLine& line) override { line.note = ++m_uses; }

    std::size_t victim(std::span<CacheLine> set) override {
        return std::ranges::min_element(set, {}, &CacheLine::note) - set.begin();
    }

private:
    std::uint64_t m_uses = 0;
};

class FirstInFirstOut final : public ReplacementPolicy {
public:
    std::size_t victim(std::span<CacheLine> /*set*/) override { return 0; }
};

class AtRandom final : public ReplacementPolicy {
public:
    explicit AtRandom(Random random) : m_random(random) {}

    std::size_t victim(std::span<CacheLine> set) override {
        return m_random.below(static_cast<std::uint32_t>(set.size()));
    }

private:
    Random m_random;
};

}  // namespace

std::unique_ptr<ReplacementPolicy> make_replacement(Replacement kind, Random random) {
    switch (kind) {
    case Replacement::fifo:
        return std::make_unique<FirstInFirstOut>();
    case Replacement::random:
        return std::make_unique<AtRandom>(random);
    default:
        return std::make_unique<LeastRecentlyUsed>();
    }
}

}  // namespace hcasim
