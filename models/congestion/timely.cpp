#include "models/congestion/algorithms.h"

namespace hcasim::congestion {
namespace {

/// Mittal et al., SIGCOMM 2015: the rate follows the gradient of the round trip.
class Timely final : public Reaction {
public:
    Timely(const TimelyParameters& parameters, Rate line_rate, Time base_round_trip)
        : m_parameters(parameters),
          m_line_rate(line_rate),
          m_base(base_round_trip),
          m_low(parameters.low.value_or(base_round_trip + line_rate.time_for(kQueueAtLow))),
          m_high(parameters.high.value_or(m_low * kHighOverLow)),
          m_step(parameters.step ? bits_of(*parameters.step) : bits_of(line_rate) / kStepsToLine),
          m_rate(bits_of(line_rate)) {}

    void on_acknowledgement(Time now, const Feedback& feedback) override {
        const Time sample = feedback.round_trip;
        // A change shows only in the packets that are sent after it.
        if (now - sample < m_last_change) {
            return;
        }
        const double difference = (sample - m_previous.value_or(sample)).in_ns();
        m_difference += m_parameters.gain * (difference - m_difference);
        m_previous = sample;
        m_last_change = now;

        const double gradient = m_difference / m_base.in_ns();
        const bool rises = sample < m_low || (sample <= m_high && gradient <= 0);
        m_rises = rises ? m_rises + 1 : 0;
        if (rises) {
            m_rate += m_step * (m_rises >= kRisesUntilHyper ? kRisesUntilHyper : 1);
        } else {
            const double excess = sample > m_high ? 1 - m_high.in_ns() / sample.in_ns() : gradient;
            // As in the authors' code, no cut is by more than half.
            m_rate *= std::max(1 - m_parameters.beta * excess, 0.5);
        }
        m_rate = std::min(std::max(m_rate, m_step), bits_of(m_line_rate));
    }

    std::optional<Rate> rate() const override { return limit_of(m_rate, m_line_rate); }

private:
    // The paper has 50 us, 500 us and 10 Mb/s, at 10G.
    static constexpr std::uint64_t kQueueAtLow = 62'500;
    static constexpr std::int64_t kHighOverLow = 10;
    static constexpr double kStepsToLine = 1000;
    static constexpr std::uint32_t kRisesUntilHyper = 5;

    const TimelyParameters& m_parameters;
    Rate m_line_rate;
    Time m_base;
    Time m_low;
    Time m_high;
    double m_step;
    double m_rate;
    double m_difference = 0;
    std::optional<Time> m_previous;
    Time m_last_change;
    std::uint32_t m_rises = 0;
};

}  // namespace

std::unique_ptr<Reaction> make_timely(const TimelyParameters& parameters, Rate line_rate,
                                      Time base_round_trip) {
    return std::make_unique<Timely>(parameters, line_rate, base_round_trip);
}

}  // namespace hcasim::congestion
