#include <map>
#include <utility>

#include "models/congestion/algorithms.h"

namespace hcasim::congestion {
namespace {

/// Li et al., SIGCOMM 2019: the window is set so that the busiest link of the path has just under
/// one round trip's bytes in flight.
class Hpcc final : public Reaction {
public:
    Hpcc(const HpccParameters& parameters, Rate line_rate, Time base_round_trip)
        : m_parameters(parameters),
          m_line_rate(line_rate),
          m_base(base_round_trip.in_seconds()),
          m_largest(bits_of(line_rate) / 8 * m_base),
          m_window(m_largest),
          m_reference(m_largest) {}

    void on_acknowledgement(Time now, const Feedback& feedback) override {
        if (measure(feedback.hops)) {
            // Each ACK starts from the same reference, which moves once a round trip.
            adjust(now - feedback.round_trip >= m_last_change, now);
        }
    }

    std::optional<Rate> rate() const override {
        return limit_of(bits_of(m_line_rate) * m_window / m_largest, m_line_rate);
    }

    std::optional<Bytes> window() const override { return Bytes(std::llround(m_window)); }

private:
    /// Returns false if no hop can be compared with its last report.
    bool measure(std::span<const wire::Hop> hops) {
        double busiest = 0;
        double interval = 0;
        for (std::size_t index = 0; index < hops.size(); ++index) {
            const wire::Hop& hop = hops[index];
            const auto [known, is_new] = m_reports.try_emplace({index, hop.port}, hop);
            const wire::Hop last = std::exchange(known->second, hop);
            if (is_new || hop.time <= last.time || hop.bytes_sent < last.bytes_sent) {
                continue;
            }
            const double elapsed = (hop.time - last.time).in_seconds();
            const double sending = static_cast<double>(hop.bytes_sent - last.bytes_sent) / elapsed;
            const double queued = std::min(hop.queued_bytes, last.queued_bytes) / m_base;
            const double use = (sending + queued) / (bits_of(hop.rate) / 8);
            if (use >= busiest) {
                busiest = use;
                interval = std::min(elapsed, m_base);
            }
        }
        m_utilisation += (busiest - m_utilisation) * interval / m_base;
        return interval > 0;
    }

    void adjust(bool moves_reference, Time now) {
        const double target = m_parameters.utilisation;
        const double step = m_largest * (1 - target) / m_parameters.flows;
        const bool multiplies = m_utilisation >= target || m_stage >= m_parameters.max_stage;
        const double factor = multiplies ? target / std::max(m_utilisation, 1e-3) : 1;
        m_window = std::min(m_reference * factor + step, m_largest);
        if (moves_reference) {
            m_stage = multiplies ? 0 : m_stage + 1;
            m_reference = m_window;
            m_last_change = now;
        }
    }

    const HpccParameters& m_parameters;
    Rate m_line_rate;
    /// In seconds.
    double m_base;
    // In bytes.
    double m_largest;
    double m_window;
    double m_reference;
    double m_utilisation = 1;
    std::uint32_t m_stage = 0;
    Time m_last_change;
    /// The latest, by place in the path and port.
    std::map<std::pair<std::size_t, std::uint64_t>, wire::Hop> m_reports;
};

}  // namespace

std::unique_ptr<Reaction> make_hpcc(const HpccParameters& parameters, Rate line_rate,
                                    Time base_round_trip) {
    return std::make_unique<Hpcc>(parameters, line_rate, base_round_trip);
}

}  // namespace hcasim::congestion
