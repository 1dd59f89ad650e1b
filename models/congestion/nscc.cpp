#include "models/congestion/nscc.h"

#include <utility>

namespace hcasim::congestion {
namespace {

/// 100G for 12 us.
constexpr double kReferenceBytes = 150'000;
constexpr double kReferenceUs = 12;

}  // namespace

Nscc::Nscc(const UetParameters& parameters, Rate line_rate, Time base_round_trip, std::uint32_t mtu)
    : m_mtu(mtu),
      m_largest(std::max(parameters.largest_window(line_rate, base_round_trip), mtu)),
      m_window(m_largest),
      m_target(std::max(parameters.target_delay * base_round_trip.in_us(), 1e-3)),
      m_scale(bytes_in(line_rate, base_round_trip) / kReferenceBytes),
      m_network_round_trip(base_round_trip),
      m_least_round_trip(base_round_trip) {}

/// A long delay without a mark is one path's, and counts for little.
void Nscc::note_delay(double delay_us, bool is_marked) {
    constexpr double kGain = 0.0125;
    const bool is_stray = !is_marked && delay_us > m_target;
    m_mean_delay += kGain * ((is_stray ? m_least_round_trip.in_us() / 4 : delay_us) - m_mean_delay);
}

/// In a heavy incast the window drops at once to what the last period delivered. The bad news of
/// the packets that were then in flight is already accounted for.
bool Nscc::adapts_quickly(Time now, bool is_marked, bool is_severe, std::uint32_t in_flight) {
    bool has_adapted = is_marked && m_to_ignore > 0;
    if (!has_adapted && now > m_period_end.value_or(Time{})) {
        has_adapted = m_period_end && (m_has_trims || is_severe) && m_achieved < m_largest / 8;
        if (has_adapted) {
            set_window(m_achieved);
            m_to_ignore = in_flight;
            m_has_trims = false;
        }
        m_achieved = 0;
        m_period_end =
            now + m_least_round_trip + Time::ns(static_cast<std::int64_t>(m_target * 1000));
    }
    if (has_adapted) {
        m_increase = 0;
        m_acknowledged = 0;
    }
    return has_adapted;
}

void Nscc::grow(double delay_us, double bytes) {
    if (delay_us >= m_target) {
        m_increase += 5 * m_mtu * m_scale * bytes;
        return;
    }
    m_undelayed = delay_us < 1 ? m_undelayed + bytes : 0;
    if (m_undelayed > m_window) {
        set_window(m_window + bytes * m_scale / 4);
    } else {
        m_increase += 4 * m_mtu * m_scale * bytes * (m_target - delay_us) / kReferenceUs;
    }
}

void Nscc::shrink(Time now) {
    m_undelayed = 0;
    if (m_mean_delay > m_target && now - m_last_decrease > m_least_round_trip) {
        set_window(m_window * std::max(1 - 0.8 * (m_mean_delay - m_target) / m_mean_delay, 0.5));
        m_last_decrease = now;
    }
}

void Nscc::on_ack(Time now, Time round_trip, bool is_marked, std::uint32_t bytes,
                  std::uint32_t in_flight) {
    m_least_round_trip = std::min(m_least_round_trip, round_trip);
    const double delay_us = (round_trip - m_least_round_trip).in_us();
    note_delay(delay_us, is_marked);
    m_achieved += bytes;
    m_acknowledged += bytes;
    m_to_ignore -= bytes;
    if (adapts_quickly(now, is_marked, delay_us > 4 * m_target, in_flight)) {
        return;
    }
    // A mark with little delay calls only for another path.
    if (!is_marked) {
        grow(delay_us, bytes);
    } else if (delay_us >= m_target) {
        shrink(now);
    }
    const bool is_due = now - m_last_step >= m_network_round_trip;
    if (is_due || m_acknowledged > 8 * m_mtu) {
        set_window(m_window + std::exchange(m_increase, 0) / m_window +
                   (is_due ? 0.15 * m_mtu * m_scale : 0));
        m_acknowledged = 0;
        m_last_step = is_due ? now : m_last_step;
    }
}

void Nscc::on_trim(Time now, std::uint32_t bytes, std::uint32_t in_flight, bool shrinks) {
    m_to_ignore -= bytes;
    m_has_trims = true;
    note_delay(m_network_round_trip.in_us(), true);
    if (!adapts_quickly(now, true, true, in_flight) && shrinks) {
        on_loss(bytes);
    }
}

}  // namespace hcasim::congestion
