#include "models/hca/send/turn_order.h"

#include <algorithm>

namespace hcasim::hca {

LaneArbiters::LaneArbiters(std::uint32_t lanes, ArbiterFactory factory)
    : m_lanes(lanes), m_factory(std::move(factory)) {}

void LaneArbiters::configure(Contender& qp) {
    if (!qp.rate_limit) {
        qp.next_turn = {};
    }
}

void LaneArbiters::add(Contender& qp, Time now) {
    if (qp.next_turn > now) {
        m_held.emplace(qp.next_turn, &qp);
        find_deadline();
        return;
    }
    Lane& lane = m_lanes[qp.lane];
    if (!lane.arbiter) {
        lane.arbiter = m_factory();
    }
    lane.arbiter->add(qp);
    ++lane.contenders;
    status().waiting |= link::lane_bit(qp.lane);
}

Turn LaneArbiters::take(LaneMask room) {
    const std::uint8_t number = link::first_lane_from(room & waiting(), m_next_lane);
    m_next_lane = link::lane_after(number);
    Lane& lane = m_lanes[number];
    if (--lane.contenders == 0) {
        status().waiting ^= link::lane_bit(number);
    }
    return {&lane.arbiter->take(), number};
}

void LaneArbiters::charge(Turn turn, std::uint32_t bytes, Time now) {
    Contender& qp = *turn.qp;
    m_lanes[turn.lane].arbiter->charge(qp, bytes);
    if (qp.rate_limit && bytes > 0) {
        // It may make up for one turn's lateness, or any wait in line would lower its rate.
        qp.next_turn = std::max(qp.next_turn + qp.rate_limit->time_for(bytes), now);
    }
}

void LaneArbiters::expire(Time now) {
    if (next_deadline() <= now) {
        Contender& qp = *m_held.extract(m_held.begin()).mapped();
        find_deadline();
        add(qp, now);
    }
}

void LaneArbiters::find_deadline() {
    status().next_deadline = m_held.empty() ? Time::never() : m_held.begin()->first;
}

}  // namespace hcasim::hca
