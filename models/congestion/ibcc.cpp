#include <algorithm>
#include <cmath>

#include "models/congestion/reaction.h"

namespace hcasim::congestion {
namespace {

/// Each BECN moves the QP up its table of injection delays, and a timer moves it back down.
class Ibcc final : public Reaction {
public:
    explicit Ibcc(const IbccParameters& parameters)
        : m_parameters(parameters), m_index(parameters.ccti_min) {}

    void on_notification(Time now) override {
        m_index = std::min(m_index + m_parameters.ccti_increase, m_parameters.ccti_limit());
        m_deadline = std::min(m_deadline, now + m_parameters.ccti_timer);
    }

    void on_deadline(Time now) override {
        m_index -= m_index > m_parameters.ccti_min ? 1 : 0;
        m_deadline =
            m_index > m_parameters.ccti_min ? now + m_parameters.ccti_timer : Time::never();
    }

    std::optional<Rate> rate(Rate line_rate) const override {
        const double delay = m_parameters.delay_at(m_index).packet_times();
        const double bits = static_cast<double>(line_rate.bits_per_second()) / (1 + delay);
        const Rate slowed = std::max(Rate(std::llround(bits)), Rate::mbps(1));
        return delay > 0 ? std::optional{slowed} : std::nullopt;
    }

    Time next_deadline() const override { return m_deadline; }

private:
    const IbccParameters& m_parameters;
    std::uint32_t m_index;
    Time m_deadline = Time::never();
};

}  // namespace

std::unique_ptr<Reaction> make_reaction(const Parameters& parameters) {
    return parameters.algorithm == Algorithm::ibcc ? std::make_unique<Ibcc>(parameters.ibcc)
                                                   : nullptr;
}

}  // namespace hcasim::congestion
