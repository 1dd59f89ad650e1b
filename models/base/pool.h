#pragma once

#include <algorithm>
#include <vector>

namespace hcasim {

/// Recycles objects, the most recently used first, because those are still in the cache.
template <class Item>
class Pool {
public:
    /// Returns a free object, which is not reset: it is as its last user left it.
    Item* acquire() {
        if (m_free.empty()) {
            grow();
        }
        Item* item = m_free.back();
        m_free.pop_back();
        return item;
    }

    void release(Item* item) { m_free.push_back(item); }
    std::size_t in_use() const { return m_size - m_free.size(); }

private:
    /// Allocates a block of objects, since the heap wastes up to a cache line on each aligned one.
    void grow() {
        constexpr std::size_t kLargestBlock = 256;
        std::vector<Item>& block =
            m_blocks.emplace_back(std::clamp<std::size_t>(m_size / 4, 1, kLargestBlock));
        m_size += block.size();
        for (std::size_t index = block.size(); index-- > 0;) {
            m_free.push_back(&block[index]);
        }
    }

    std::vector<Item*> m_free;
    std::vector<std::vector<Item>> m_blocks;
    std::size_t m_size = 0;
};

}  // namespace hcasim
