#pragma once

#include <map>
#include <vector>

#include "models/base/prefetch.h"
#include "models/hca/arbiter.h"
#include "models/link/lanes.h"

namespace hcasim::hca {

using link::LaneMask;

struct Turn {
    Contender* qp;
    std::uint8_t lane;
};

/// The scheduler's decisions, apart from its queues and buffers. Lanes take turns, and so do the
/// QPs of a lane that are within their rate limits.
class TurnOrder {
public:
    /// The QP is new, or its lane, weight, priority or rate limit may have changed.
    virtual void configure(Contender& qp) = 0;
    /// The QP wants one turn. It is not added again until that has been charged.
    virtual void add(Contender& qp, Time now) = 0;
    /// Only while one of the lanes with `room` is waiting().
    virtual Turn take(LaneMask room) = 0;
    virtual void charge(Turn turn, std::uint32_t bytes, Time now) = 0;
    /// Lets in one QP that its rate limit has held back, if next_deadline() has come.
    virtual void expire(Time now) = 0;

    LaneMask waiting() const { return m_status.waiting; }
    Time next_deadline() const { return m_status.next_deadline; }
    /// When its latest decision came out, if that took time.
    Time ready_at() const { return m_status.ready_at; }

protected:
    struct Status {
        LaneMask waiting = 0;
        Time next_deadline = Time::never();
        Time ready_at;
    };

    ~TurnOrder() = default;
    Status& status() { return m_status; }

private:
    Status m_status;
};

/// The model's own order of turns, with an Arbiter for each lane in use.
class LaneArbiters final : public TurnOrder {
public:
    LaneArbiters(std::uint32_t lanes, ArbiterFactory factory);

    void configure(Contender& qp) override;
    void add(Contender& qp, Time now) override;
    Turn take(LaneMask room) override;
    void charge(Turn turn, std::uint32_t bytes, Time now) override;
    void expire(Time now) override;

private:
    friend class hcasim::Prefetcher;

    struct Lane {
        std::uint32_t contenders = 0;
        std::unique_ptr<Arbiter> arbiter;
    };

    void find_deadline();

    std::uint8_t m_next_lane = 0;
    std::vector<Lane> m_lanes;
    std::multimap<Time, Contender*> m_held;
    ArbiterFactory m_factory;
};

}  // namespace hcasim::hca
