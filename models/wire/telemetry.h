#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/base/units.h"

namespace hcasim::wire {

/// In-band telemetry: the state of a switch's port when the packet left it.
struct Hop {
    Time time;
    Rate rate{0};
    std::uint64_t bytes_sent = 0;
    std::uint32_t queued_bytes = 0;
    /// An ID that is unique in the fabric, since the packets of one QP may take several paths.
    std::uint64_t port = 0;
};

/// A vector of Hop that takes the room of one pointer. Most runs never use it, and a std::vector
/// would add a cache line to each packet.
class Hops {
public:
    Hops() = default;
    Hops(const Hops& other) { *this = other; }
    Hops(Hops&&) = default;
    Hops& operator=(Hops&&) = default;
    ~Hops() = default;

    Hops& operator=(const Hops& other) {
        if (this != &other && size() + other.size() > 0) {
            stored().assign(other.begin(), other.end());
        }
        return *this;
    }

    std::size_t size() const { return m_hops ? m_hops->size() : 0; }
    Hop* begin() { return m_hops ? m_hops->data() : nullptr; }
    Hop* end() { return begin() + size(); }
    const Hop* begin() const { return m_hops ? m_hops->data() : nullptr; }
    const Hop* end() const { return begin() + size(); }

    void push_back(const Hop& hop) { stored().push_back(hop); }
    void clear() { resize(0); }

    void resize(std::size_t count) {
        if (count != size()) {
            stored().resize(count);
        }
    }

private:
    std::vector<Hop>& stored() {
        if (!m_hops) {
            m_hops = std::make_unique<std::vector<Hop>>();
        }
        return *m_hops;
    }

    std::unique_ptr<std::vector<Hop>> m_hops;
};

}  // namespace hcasim::wire
