#pragma once

#include <array>

#include "fabric/plan/buffer_plan.h"
#include "models/link/lanes.h"

namespace hcasim::fabric {

/// An Ethernet switch's buffer. A frame takes cells from the reserve of its input port and
/// priority, then from a pool up to a threshold. Beyond that, a priority with PFC pauses and fills
/// its headroom, and one without drops.
class SharedBuffer {
public:
    /// A port and priority.
    struct Group {
        /// In the reserve and the pool.
        std::uint32_t held = 0;
        std::uint32_t in_headroom : 30 = 0;
        bool pausing : 1 = false;
        /// It has paused since it was last empty.
        bool throttles : 1 = false;
    };

    SharedBuffer(BufferPlan plan, link::LaneMask lossless);

    const BufferPlan& plan() const { return m_plan; }
    const Group& group(std::uint32_t port, std::uint8_t priority) const {
        return m_groups[port][priority];
    }

    bool admit(std::uint32_t port, std::uint8_t priority, std::uint32_t frame_bytes);
    /// Whether an admitted frame may join a queue that already holds so much.
    bool may_queue(std::uint8_t priority, std::uint32_t queued_bytes) const;
    void release(std::uint32_t port, std::uint8_t priority, std::uint32_t frame_bytes);

private:
    struct alignas(64) Groups : std::array<Group, link::kPriorities> {};

    bool is_lossless(std::uint8_t priority) const {
        return (m_lossless & link::lane_bit(priority)) != 0;
    }
    std::size_t pool_of(std::uint8_t priority) const {
        return m_has_lossy_pool && !is_lossless(priority) ? 1 : 0;
    }
    std::uint64_t threshold(const PortBuffer& port, std::uint8_t priority) const;

    link::LaneMask m_lossless;
    bool m_has_lossy_pool;
    std::array<std::uint64_t, 2> m_free;
    std::uint64_t m_free_headroom;
    std::vector<Groups> m_groups;
    BufferPlan m_plan;
};

}  // namespace hcasim::fabric
