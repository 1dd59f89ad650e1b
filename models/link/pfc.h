#pragma once

#include <algorithm>
#include <cstdint>

#include "models/base/units.h"
#include "models/wire/framing.h"

namespace hcasim::link {

/// A pause quantum is 512 bit times.
constexpr std::uint32_t kQuantumBytes = 64;
constexpr std::uint16_t kLongestPause = 0xFFFF;

constexpr Time pause_time(Rate rate, std::uint16_t quanta) {
    return rate.time_for(std::uint64_t{quanta} * kQuantumBytes);
}

/// A buffer that holds each frame in whole cells.
struct Cells {
    std::uint32_t bytes = 1;
    /// The share of frames that are taken to have the most wasteful length.
    double small_frames = 1;

    constexpr std::uint32_t taken_by(std::uint32_t frame_bytes) const {
        return (frame_bytes + bytes - 1) / bytes * bytes;
    }

    /// The most that a byte on the cable can take.
    constexpr double waste() const {
        double worst = 1;
        for (const std::uint32_t frame : {wire::kMinEthernetFrameBytes, bytes + 1}) {
            const std::uint32_t length = std::max(frame, wire::kMinEthernetFrameBytes);
            worst = std::max(worst, 1.0 * taken_by(length) / (length + wire::kEthernetGapBytes));
        }
        return 1 + (worst - 1) * small_frames;
    }
};

/// The most that can still arrive once a receiver decides to pause. It is the frame that crossed
/// the threshold and one that the sender has just begun. Between them, small frames come during one
/// that delays the PFC frame, the PFC frame itself, and the `delay` until the sender has obeyed.
constexpr std::uint64_t headroom_needed(Rate rate, Time delay, std::uint32_t largest_frame,
                                        Cells cells = {}) {
    const std::uint64_t between = largest_frame + wire::kMinEthernetFrameBytes +
                                  2 * wire::kEthernetGapBytes + rate.bytes_in(delay);
    const auto wasted = static_cast<std::uint64_t>(static_cast<double>(between) * cells.waste());
    return 2 * std::uint64_t{cells.taken_by(largest_frame)} + round_up(wasted, cells.bytes);
}

/// The levels of an Ethernet receive buffer, the same for each priority.
struct PfcThresholds {
    std::uint32_t xon = 0;
    std::uint32_t xoff = 0;
    /// xoff and the headroom. Frames that do not fit below it are dropped.
    std::uint32_t limit = 0;
};

/// One priority's share of that buffer.
class PriorityBuffer {
public:
    bool admit(std::uint32_t bytes, const PfcThresholds& thresholds) {
        if (m_held + bytes > thresholds.limit) {
            return false;
        }
        m_held += bytes;
        m_congested = m_congested || m_held > thresholds.xoff;
        return true;
    }

    void release(std::uint32_t bytes, const PfcThresholds& thresholds) {
        m_held -= bytes;
        m_congested = m_congested && m_held > thresholds.xon;
    }

    /// For a port whose buffer is kept by another.
    void set_congested(bool congested) { m_congested = congested; }
    bool congested() const { return m_congested; }
    bool has_news() const { return m_congested != m_advertised; }

    /// The quanta for a PFC frame. Zero resumes.
    std::uint16_t advertise() {
        m_advertised = m_congested;
        return m_congested ? kLongestPause : 0;
    }

private:
    std::uint32_t m_held = 0;
    bool m_congested = false;
    bool m_advertised = false;
};

}  // namespace hcasim::link
