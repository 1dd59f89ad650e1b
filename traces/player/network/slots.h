#pragma once

#include <cstdint>
#include <vector>

namespace hcasim::traces {

/// Holds items under small numbers, which fit in a WQE's id or a message's immediate data.
template <class Item>
class Slots {
public:
    std::uint32_t add(Item item) {
        if (m_free.empty()) {
            m_items.push_back(std::move(item));
            return static_cast<std::uint32_t>(m_items.size() - 1);
        }
        const std::uint32_t number = m_free.back();
        m_free.pop_back();
        m_items[number] = std::move(item);
        return number;
    }

    Item take(std::uint32_t number) {
        m_free.push_back(number);
        return std::move(m_items.at(number));
    }

    Item& at(std::uint32_t number) { return m_items.at(number); }
    bool empty() const { return m_free.size() == m_items.size(); }

private:
    std::vector<Item> m_items;
    std::vector<std::uint32_t> m_free;
};

}  // namespace hcasim::traces
