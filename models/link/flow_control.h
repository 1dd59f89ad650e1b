#pragma once

#include <array>
#include <optional>

#include "models/link/credits.h"
#include "models/link/ets_arbiter.h"
#include "models/link/lanes.h"
#include "models/link/pfc.h"
#include "models/link/vl_arbiter.h"

namespace hcasim::link {

enum class FlowKind : std::uint8_t { credits, pfc, none };

struct FlowSettings {
    FlowKind kind = FlowKind::none;
    /// With credits, `xoff` is the size of each lane's buffer.
    PfcThresholds thresholds;
    Rate rate{0};
};

/// A credit packet with its FCCL, or a PFC frame with its quanta.
struct ControlFrame {
    std::uint32_t lane;
    std::uint32_t value;
};

/// One lane's flow control, in both directions.
struct LaneFlow {
    /// Zero once the pause is over.
    Time paused_until;
    CreditSender credits;
    CreditReceiver credit_buffer;
    PriorityBuffer priority_buffer;
};

/// What FlowControl works on. A `Lane` is a LaneFlow with head_bytes(), the size of its first
/// packet. The owner keeps them, so that a lane's queues and credits can share a cache line.
template <class Lane>
struct FlowLanes {
    std::array<Lane, kMostVirtualLanes> lanes;
    Rate rate{0};
    /// When the pauses that were sent are half over, and must be sent again.
    Time refresh_at = Time::never();

    Lane& operator[](unsigned number) { return lanes[number]; }
};

/// A port's decisions: which lane sends, what it takes in, and what it tells its peer.
class FlowControl {
public:
    FlowKind kind() const { return m_kind; }
    const PfcThresholds& thresholds() const { return m_thresholds; }
    /// The lanes that owe the peer a control frame.
    LaneMask news() const { return m_news; }

    /// The peer learns each lane's first_credits() with no frame.
    template <class Lane>
    void start(FlowLanes<Lane>& lanes, const FlowSettings& settings) {
        m_kind = settings.kind;
        m_thresholds = settings.thresholds;
        lanes.rate = settings.rate;
        for (Lane& lane : lanes.lanes) {
            lane.credit_buffer = CreditReceiver{m_thresholds.xoff};
            lane.credit_buffer.advertise();
        }
    }

    std::uint16_t first_credits() const { return CreditReceiver{m_thresholds.xoff}.advertise(); }

    /// Round robin among the lanes that may send. The one that it gives has spent its credits.
    template <class Lane>
    std::optional<std::uint8_t> arbitrate(FlowLanes<Lane>& lanes, LaneMask backlogged, Time now) {
        while (backlogged != 0) {
            const std::uint8_t number = first_lane_from(backlogged, m_next_lane);
            backlogged ^= lane_bit(number);
            Lane& lane = lanes[number];
            if (has_credits() ? lane.credits.can_send(lane.head_bytes())
                              : lane.paused_until <= now) {
                if (has_credits()) {
                    lane.credits.on_send(lane.head_bytes());
                }
                m_next_lane = lane_after(number);
                return number;
            }
        }
        return std::nullopt;
    }

    /// The same, by InfiniBand's tables.
    template <class Lane>
    static std::optional<std::uint8_t> arbitrate(FlowLanes<Lane>& lanes, LaneMask backlogged,
                                                 VlArbiter& arbiter) {
        LaneMask ready = 0;
        for (backlogged &= arbiter.served(); backlogged != 0; backlogged &= backlogged - 1) {
            const int number = std::countr_zero(backlogged);
            Lane& lane = lanes[number];
            ready |= lane.credits.can_send(lane.head_bytes()) ? lane_bit(number) : LaneMask{};
        }
        if (ready == 0) {
            return std::nullopt;
        }
        const std::uint8_t number = arbiter.choose(ready);
        arbiter.charge(lanes[number].head_bytes());
        lanes[number].credits.on_send(lanes[number].head_bytes());
        return number;
    }

    /// The same, by Ethernet's.
    template <class Lane>
    static std::optional<std::uint8_t> arbitrate(FlowLanes<Lane>& lanes, LaneMask backlogged,
                                                 Time now, EtsArbiter& arbiter) {
        for (unsigned number = 0; number < kPriorities; ++number) {
            if (lanes[number].paused_until > now) {
                backlogged &= static_cast<LaneMask>(~lane_bit(number));
            }
        }
        if (backlogged == 0) {
            return std::nullopt;
        }
        const std::uint8_t number = arbiter.choose(backlogged);
        arbiter.charge(number, lanes[number].head_bytes() + wire::kEthernetGapBytes);
        return number;
    }

    template <class Lane>
    void set_congested(FlowLanes<Lane>& lanes, std::uint8_t number, bool congested) {
        lanes[number].priority_buffer.set_congested(congested);
        look_for_news(lanes[number], number);
    }

    /// Returns false if the packet finds no room.
    template <class Lane>
    bool receive(FlowLanes<Lane>& lanes, std::uint8_t number, std::uint32_t bytes) {
        if (has_credits()) {
            lanes[number].credit_buffer.on_receive(bytes);
        } else if (!lanes[number].priority_buffer.admit(bytes, m_thresholds)) {
            return false;
        }
        look_for_news(lanes[number], number);
        return true;
    }

    template <class Lane>
    void release(FlowLanes<Lane>& lanes, std::uint8_t number, std::uint32_t bytes) {
        if (has_credits()) {
            lanes[number].credit_buffer.on_release(bytes);
        } else {
            lanes[number].priority_buffer.release(bytes, m_thresholds);
        }
        look_for_news(lanes[number], number);
    }

    /// Only while there is news().
    template <class Lane>
    ControlFrame advertise(FlowLanes<Lane>& lanes, Time now) {
        const std::uint8_t number = first_lane_from(m_news, 0);
        m_news ^= lane_bit(number);
        if (has_credits()) {
            return {number, lanes[number].credit_buffer.advertise()};
        }
        const std::uint16_t quanta = lanes[number].priority_buffer.advertise();
        if (quanta != 0) {
            lanes.refresh_at = std::min(lanes.refresh_at, now + pause_time(lanes.rate, quanta) / 2);
        }
        return {number, quanta};
    }

    template <class Lane>
    void on_control_frame(FlowLanes<Lane>& lanes, ControlFrame frame, Time now) const {
        const auto value = static_cast<std::uint16_t>(frame.value);
        if (has_credits()) {
            lanes[frame.lane].credits.on_flow_control(value);
        } else {
            lanes[frame.lane].paused_until =
                value == 0 ? Time{} : now + pause_time(lanes.rate, value);
        }
    }

    /// When a pause ends, or one must be sent again.
    template <class Lane>
    static Time next_deadline(const FlowLanes<Lane>& lanes) {
        Time first = lanes.refresh_at;
        for (unsigned number = 0; number < kPriorities; ++number) {
            const Time end = lanes.lanes[number].paused_until;
            first = end == Time{} ? first : std::min(first, end);
        }
        return first;
    }

    template <class Lane>
    void expire(FlowLanes<Lane>& lanes, Time now) {
        const bool refreshes = lanes.refresh_at <= now;
        for (unsigned number = 0; number < kPriorities; ++number) {
            Lane& lane = lanes[number];
            lane.paused_until = lane.paused_until <= now ? Time{} : lane.paused_until;
            if (refreshes && lane.priority_buffer.congested()) {
                m_news |= lane_bit(number);
            }
        }
        lanes.refresh_at = refreshes ? Time::never() : lanes.refresh_at;
    }

private:
    bool has_credits() const { return m_kind == FlowKind::credits; }

    void look_for_news(const LaneFlow& lane, std::uint8_t number) {
        if (has_credits() ? lane.credit_buffer.has_news()
                          : m_kind == FlowKind::pfc && lane.priority_buffer.has_news()) {
            m_news |= lane_bit(number);
        }
    }

    LaneMask m_news = 0;
    std::uint8_t m_next_lane = 0;
    FlowKind m_kind = FlowKind::none;
    PfcThresholds m_thresholds;
};

/// The size of each lane's first packet, or 0.
using HeadBytes = std::array<std::uint32_t, kMostVirtualLanes>;

/// Another implementation of a port's FlowControl, such as RTL.
class FlowStandIn {
public:
    virtual void start(const FlowSettings& settings) = 0;
    virtual void set_arbitration(const VlTables& tables, bool exact) = 0;
    virtual void set_ets(const EtsTable& table) = 0;
    virtual std::optional<std::uint8_t> arbitrate(const HeadBytes& heads) = 0;
    virtual bool receive(std::uint8_t lane, std::uint32_t bytes) = 0;
    virtual void release(std::uint8_t lane, std::uint32_t bytes) = 0;
    virtual ControlFrame advertise() = 0;
    virtual void on_control_frame(ControlFrame frame) = 0;
    virtual void expire() = 0;

    virtual LaneMask news() const = 0;
    virtual Time next_deadline() const = 0;
    /// When its latest answer came out. That may be later than the call that returned it.
    virtual Time ready_at() const = 0;

protected:
    ~FlowStandIn() = default;
};

}  // namespace hcasim::link
