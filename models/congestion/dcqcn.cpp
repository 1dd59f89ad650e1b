#include "models/congestion/algorithms.h"

namespace hcasim::congestion {
namespace {

/// The reaction point. CNPs cut the rate, and a timer and a byte counter bring it back.
class Dcqcn final : public Reaction {
public:
    Dcqcn(const DcqcnValues& values, Rate line_rate)
        : m_values(values), m_line_rate(line_rate), m_rate(bits_of(line_rate)), m_target(m_rate) {}

    void on_notification(Time now) override {
        const bool is_first = m_deadline == Time::never();
        if (is_first) {
            m_alpha = m_values.initial_alpha;
            m_period_start = now;
        } else {
            update_alpha(now);
        }
        if (is_first || now - m_last_cut >= m_values.decrease_interval) {
            cut(now);
        }
    }

    void on_sent(Time /*now*/, std::uint32_t bytes) override {
        m_bytes += bytes;
        if (counts_bytes() && m_bytes >= m_values.byte_counter.count()) {
            m_bytes = 0;
            ++m_byte_stage;
            increase();
        }
    }

    void on_deadline(Time now) override {
        m_deadline = now + m_values.increase_timer;
        ++m_timer_stage;
        increase();
    }

    std::optional<Rate> rate() const override { return limit_of(m_rate, m_line_rate); }
    Time next_deadline() const override { return m_deadline; }
    std::unique_ptr<Reaction> copy() const override { return std::make_unique<Dcqcn>(*this); }

private:
    bool counts_bytes() const { return m_values.byte_counter.count() != 0; }

    /// Alpha decays in each period, and gains in those that have a CNP. That needs no timer.
    void update_alpha(Time now) {
        const std::int64_t periods = (now - m_period_start).in_ps() / m_values.alpha_timer.in_ps();
        if (periods > 0) {
            m_alpha = m_alpha * std::pow(1 - m_values.gain, periods) + m_values.gain;
            m_period_start += m_values.alpha_timer * periods;
        }
    }

    void cut(Time now) {
        if (m_values.clamps_target || m_timer_stage > 0) {
            m_target = m_rate;
        }
        m_rate = std::max(m_rate * (1 - m_alpha / 2), std::min(m_rate, bits_of(m_values.min_rate)));
        m_timer_stage = 0;
        m_byte_stage = 0;
        m_bytes = 0;
        m_last_cut = now;
        m_deadline = now + m_values.increase_timer;
    }

    void increase() {
        constexpr double kAsGoodAsLine = 0.995;
        const double line = bits_of(m_line_rate);
        const std::uint32_t steps = m_values.fast_recovery_steps;
        const std::uint32_t other = counts_bytes() ? m_byte_stage : m_timer_stage - 1;
        if (std::min(m_timer_stage, other) > steps) {
            m_target += bits_of(m_values.hyper_step);
        } else if (std::max(m_timer_stage, other) > steps) {
            m_target += bits_of(m_values.additive_step);
        }
        m_target = std::min(m_target, line);
        m_rate = (m_rate + m_target) / 2;
        if (m_rate >= kAsGoodAsLine * line) {
            m_rate = line;
            m_target = line;
            m_deadline = Time::never();
        }
    }

    DcqcnValues m_values;
    Rate m_line_rate;
    double m_rate;
    double m_target;
    double m_alpha = 1;
    Time m_period_start;
    Time m_last_cut;
    /// Never, while the QP is at the line rate.
    Time m_deadline = Time::never();
    std::uint64_t m_bytes = 0;
    std::uint32_t m_timer_stage = 0;
    std::uint32_t m_byte_stage = 0;
};

}  // namespace

std::unique_ptr<Reaction> make_dcqcn(const DcqcnParameters& parameters, Rate line_rate) {
    return std::make_unique<Dcqcn>(parameters.at(line_rate), line_rate);
}

}  // namespace hcasim::congestion
