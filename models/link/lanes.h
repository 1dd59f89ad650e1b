#pragma once

#include <bit>
#include <cstdint>

namespace hcasim::link {

constexpr std::uint32_t kMostVirtualLanes = 15;
/// VL15, which has no credits.
constexpr std::uint8_t kManagementLane = 15;
constexpr std::uint32_t kPriorities = 8;

/// A bit for each VL or priority.
using LaneMask = std::uint16_t;

constexpr LaneMask lane_bit(unsigned lane) {
    return static_cast<LaneMask>(1U << lane);
}

constexpr std::uint8_t lane_after(unsigned lane) {
    return static_cast<std::uint8_t>((lane + 1) % 16);
}

/// Round robin: the first of some lanes at or after `start`, going round.
constexpr std::uint8_t first_lane_from(LaneMask lanes, std::uint8_t start) {
    return static_cast<std::uint8_t>((std::countr_zero(std::rotr(lanes, start)) + start) % 16);
}

}  // namespace hcasim::link
