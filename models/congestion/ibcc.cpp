#include "models/congestion/algorithms.h"

namespace hcasim::congestion {
namespace {

/// Each BECN moves the QP up its table of injection delays, and a timer moves it back down.
class Ibcc final : public Reaction {
public:
    Ibcc(const IbccParameters& parameters, Rate line_rate)
        : m_parameters(parameters), m_line_rate(line_rate), m_index(parameters.ccti_min) {}

    void on_notification(Time now) override {
        m_index = std::min(m_index + m_parameters.ccti_increase, m_parameters.ccti_limit());
        m_deadline = std::min(m_deadline, now + m_parameters.ccti_timer);
    }

    void on_deadline(Time now) override {
        m_index -= m_index > m_parameters.ccti_min ? 1 : 0;
        m_deadline =
            m_index > m_parameters.ccti_min ? now + m_parameters.ccti_timer : Time::never();
    }

    std::optional<Rate> rate() const override {
        const double delay = m_parameters.delay_at(m_index).packet_times();
        return limit_of(bits_of(m_line_rate) / (1 + delay), m_line_rate);
    }

    Time next_deadline() const override { return m_deadline; }

private:
    const IbccParameters& m_parameters;
    Rate m_line_rate;
    std::uint32_t m_index;
    Time m_deadline = Time::never();
};

}  // namespace

std::unique_ptr<Reaction> make_ibcc(const IbccParameters& parameters, Rate line_rate) {
    return std::make_unique<Ibcc>(parameters, line_rate);
}

}  // namespace hcasim::congestion
