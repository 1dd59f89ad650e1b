#pragma once

#include "models/link/lanes.h"
#include "models/link/pfc.h"

namespace hcasim::link {

/// One priority's PFC state, in both directions.
struct PfcLane {
    /// The peer has paused this priority until then. Zero once the pause is over.
    Time paused_until;
    PriorityBuffer buffer;
};

/// A port's side of IEEE 802.1Qbb: it pauses its peer as its buffer fills, sends the pause again
/// before that runs out, and obeys the peer's pauses. The lanes are the caller's.
class PauseControl {
public:
    PauseControl() = default;
    PauseControl(const PfcThresholds& thresholds, Rate rate)
        : m_thresholds(thresholds), m_bits_per_second(rate.bits_per_second()) {}

    const PfcThresholds& thresholds() const { return m_thresholds; }

    static bool may_send(const PfcLane& lane, Time now) { return lane.paused_until <= now; }

    /// Returns false if the frame finds no room.
    bool receive(PfcLane& lane, std::uint32_t bytes) const {
        return lane.buffer.admit(bytes, m_thresholds);
    }

    void release(PfcLane& lane, std::uint32_t bytes) const {
        lane.buffer.release(bytes, m_thresholds);
    }

    /// Gives the quanta of the PFC frame that the lane owes.
    std::uint16_t advertise(PfcLane& lane, Time now) {
        const std::uint16_t quanta = lane.buffer.advertise();
        if (quanta != 0) {
            m_refresh_at =
                std::min(m_refresh_at, now + pause_time(Rate{m_bits_per_second}, quanta) / 2);
        }
        return quanta;
    }

    void on_pause(PfcLane& lane, std::uint16_t quanta, Time now) const {
        lane.paused_until =
            quanta == 0 ? Time{} : now + pause_time(Rate{m_bits_per_second}, quanta);
    }

    /// When a pause ends, or one must be sent again. Each of the `lanes` has a PfcLane as `pfc`.
    template <class Lanes>
    Time next_deadline(const Lanes& lanes) const {
        Time first = m_refresh_at;
        for (unsigned priority = 0; priority < kPriorities; ++priority) {
            const Time end = lanes[priority].pfc.paused_until;
            first = end == Time{} ? first : std::min(first, end);
        }
        return first;
    }

    /// Ends the pauses that are over. Gives the priorities whose pause must be sent again.
    template <class Lanes>
    LaneMask expire(Lanes& lanes, Time now) {
        const bool refreshes = m_refresh_at <= now;
        LaneMask again = 0;
        for (unsigned priority = 0; priority < kPriorities; ++priority) {
            PfcLane& lane = lanes[priority].pfc;
            lane.paused_until = lane.paused_until <= now ? Time{} : lane.paused_until;
            again |= refreshes && lane.buffer.congested() ? lane_bit(priority) : LaneMask{};
        }
        m_refresh_at = refreshes ? Time::never() : m_refresh_at;
        return again;
    }

private:
    PfcThresholds m_thresholds;
    /// Half the size of a Rate, which keeps a port's busy members within three cache lines.
    std::uint64_t m_bits_per_second = 0;
    /// When the pauses that were sent are half over.
    Time m_refresh_at = Time::never();
};

}  // namespace hcasim::link
