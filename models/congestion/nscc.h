#pragma once

#include "models/congestion/parameters.h"

namespace hcasim::congestion {

/// NSCC, Ultra Ethernet's congestion window at the sender, which follows ECN marks, queueing delay
/// and trimming. Its rules and constants are those of the consortium's simulator.
class Nscc {
public:
    Nscc(const UetParameters& parameters, Rate line_rate, Time base_round_trip, std::uint32_t mtu);

    std::uint32_t window() const { return static_cast<std::uint32_t>(m_window); }

    // In both of these, `in_flight` is the bytes that remain in flight afterwards.
    void on_ack(Time now, Time round_trip, bool is_marked, std::uint32_t bytes,
                std::uint32_t in_flight);
    void on_trim(Time now, std::uint32_t bytes, std::uint32_t in_flight, bool shrinks);
    void on_loss(std::uint32_t bytes) { set_window(m_window - bytes); }

private:
    void set_window(double bytes) { m_window = std::clamp(bytes, m_mtu, m_largest); }
    void note_delay(double delay_us, bool is_marked);
    bool adapts_quickly(Time now, bool is_marked, bool is_severe, std::uint32_t in_flight);
    void grow(double delay_us, double bytes);
    void shrink(Time now);

    // Sizes are in bytes, and delays in microseconds.
    double m_mtu;
    double m_largest;
    double m_window;
    double m_target;
    /// This fabric's bandwidth-delay product, divided by that for which the constants were chosen.
    double m_scale;
    double m_mean_delay = 0;
    Time m_network_round_trip;
    Time m_least_round_trip;

    /// The increase that has built up since the last adjustment, multiplied by the window.
    double m_increase = 0;
    double m_acknowledged = 0;
    double m_undelayed = 0;
    Time m_last_step;
    Time m_last_decrease;

    std::optional<Time> m_period_end;
    double m_achieved = 0;
    double m_to_ignore = 0;
    bool m_has_trims = false;
};

}  // namespace hcasim::congestion
