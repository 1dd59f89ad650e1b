#include "fabric/switch/shared_buffer.h"

namespace hcasim::fabric {
namespace {

/// What Group's fields can count.
constexpr std::uint32_t kMostInHeadroom = (1U << 30) - 1;
constexpr std::uint64_t kMostHeld = 1U << 31;

std::uint32_t beyond(std::uint32_t bytes, std::uint32_t reserve) {
    return bytes - std::min(bytes, reserve);
}

}  // namespace

SharedBuffer::SharedBuffer(BufferPlan plan, link::LaneMask lossless)
    : m_lossless(lossless),
      m_has_lossy_pool(plan.lossy_pool != 0),
      m_free{plan.pool, plan.lossy_pool},
      m_free_headroom(plan.headroom_pool),
      m_groups(plan.ports.size()),
      m_plan(std::move(plan)) {}

/// Without PFC, it is the output queue that has a dynamic threshold.
std::uint64_t SharedBuffer::threshold(const PortBuffer& port, std::uint8_t priority) const {
    if (m_plan.fixed != 0 || !is_lossless(priority)) {
        return m_plan.fixed != 0 ? m_plan.fixed : kMostHeld;
    }
    // Signed, because only that converts in one instruction.
    const auto free = static_cast<double>(static_cast<std::int64_t>(m_free[0]));
    const auto share = static_cast<std::uint64_t>(static_cast<std::int64_t>(port.alpha * free));
    return std::min(port.reserve + share, kMostHeld);
}

bool SharedBuffer::admit(std::uint32_t port, std::uint8_t priority, std::uint32_t frame_bytes) {
    const PortBuffer& settings = m_plan.ports[port];
    Group& group = m_groups[port][priority];
    std::uint64_t& free = m_free[pool_of(priority)];
    const std::uint32_t bytes = m_plan.cells.taken_by(frame_bytes);
    const std::uint32_t pooled =
        beyond(group.held + bytes, settings.reserve) - beyond(group.held, settings.reserve);
    if (pooled <= free && group.held + bytes <= threshold(settings, priority)) [[likely]] {
        group.held += bytes;
        free -= pooled;
        return true;
    }
    if (!is_lossless(priority)) {
        return false;
    }
    const bool fits = bytes <= m_free_headroom &&
                      group.in_headroom + bytes <= std::min(settings.headroom, kMostInHeadroom);
    if (fits) {
        group.in_headroom = (group.in_headroom + bytes) & kMostInHeadroom;
        m_free_headroom -= bytes;
    }
    // Only a frame that leaves can end a pause.
    group.pausing = group.held + group.in_headroom > 0;
    group.throttles = group.pausing;
    return fits;
}

bool SharedBuffer::may_queue(std::uint8_t priority, std::uint32_t queued_bytes) const {
    return is_lossless(priority) || m_plan.fixed != 0 ||
           queued_bytes <= m_plan.lossy_alpha * static_cast<double>(m_free[pool_of(priority)]);
}

void SharedBuffer::release(std::uint32_t port, std::uint8_t priority, std::uint32_t frame_bytes) {
    const PortBuffer& settings = m_plan.ports[port];
    Group& group = m_groups[port][priority];
    const std::uint32_t bytes = m_plan.cells.taken_by(frame_bytes);
    const std::uint32_t from_headroom = std::min<std::uint32_t>(bytes, group.in_headroom);
    const std::uint32_t held = group.held - (bytes - from_headroom);
    m_free_headroom += from_headroom;
    m_free[pool_of(priority)] +=
        beyond(group.held, settings.reserve) - beyond(held, settings.reserve);
    group.in_headroom = (group.in_headroom - from_headroom) & kMostInHeadroom;
    group.held = held;
    if (group.throttles && group.in_headroom == 0) {
        const std::uint64_t xoff = threshold(settings, priority);
        const std::uint64_t xon = xoff - std::min<std::uint64_t>(settings.xon_offset, xoff / 2);
        group.pausing = group.pausing && held > xon;
        group.throttles = held > 0;
    }
}

}  // namespace hcasim::fabric
