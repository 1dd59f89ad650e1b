#include "host_if/tcp/sender.h"

namespace hcasim::host::tcp {
namespace {

/// A segment is lost once so many later ones have arrived.
constexpr std::uint64_t kDuplicateThreshold = 3;
/// RFC 8257.
constexpr double kDctcpGain = 1.0 / 16;
/// Well within the time after which a run has stalled.
constexpr Time kLongestBackOff = Time::ms(400);

}  // namespace

Sender::Sender(const Parameters& parameters, std::uint32_t mss)
    : m_parameters(parameters),
      m_mss(mss),
      m_window(1.0 * parameters.initial_window * mss),
      m_slow_start_threshold(static_cast<double>(parameters.window.count())),
      m_timeout(parameters.min_rto) {}

/// RFC 6675's "pipe".
std::uint64_t Sender::in_flight() const {
    return m_sacked.missing_of({m_acknowledged, m_unsent}) -
           m_sacked.missing_of({m_repaired, m_lost});
}

std::optional<std::uint64_t> Sender::next() const {
    if (static_cast<double>(in_flight() + m_mss) > m_window) {
        return std::nullopt;
    }
    if (const std::uint64_t hole = m_sacked.first_gap(m_repaired); hole < m_lost) {
        return hole;
    }
    const bool fits = m_unsent - m_acknowledged + m_mss <= m_parameters.window.count();
    return m_unsent < m_end && fits ? std::optional{m_unsent} : std::nullopt;
}

void Sender::on_sent(Block segment, Time now) {
    (segment.begin < m_unsent ? m_repaired : m_unsent) = segment.end;
    m_deadline = std::min(m_deadline, now + m_timeout);
}

void Sender::on_acknowledgement(const Header& header, Time round_trip, Time now) {
    const std::uint64_t bytes = header.acknowledged - std::min(header.acknowledged, m_acknowledged);
    m_acknowledged += bytes;
    m_repaired = std::max(m_repaired, m_acknowledged);
    if (header.sack) {
        m_sacked.add(*header.sack);
    }
    m_sacked.drop_until(m_acknowledged);
    if (bytes > 0) {
        note_round_trip(round_trip);
        m_deadline = m_acknowledged == m_unsent ? Time::never() : now + m_timeout;
        grow(bytes);
        note_marks(bytes, header.echoes_congestion);
    }
    const std::uint64_t margin = kDuplicateThreshold * m_mss;
    if (!m_sacked.empty() && m_sacked.highest() > m_acknowledged + margin) {
        m_lost = std::max(m_lost, m_sacked.highest() - margin);
        reduce_by(0.5);
    }
}

void Sender::on_timeout(Time now) {
    reduce_by(0.5);
    m_window = m_mss;
    m_repaired = m_acknowledged;
    m_lost = m_unsent;
    m_recovery_end = m_unsent;
    m_timeout = std::max(m_timeout, std::min(m_timeout * 2, kLongestBackOff));
    m_deadline = now + m_timeout;
}

/// RFC 6298.
void Sender::note_round_trip(Time sample) {
    const Time smoothed = m_smoothed.value_or(sample);
    const Time error = std::max(smoothed, sample) - std::min(smoothed, sample);
    m_variation = m_smoothed ? (m_variation * 3 + error) / 4 : sample / 2;
    m_smoothed = (smoothed * 7 + sample) / 8;
    m_timeout = std::max(*m_smoothed + m_variation * 4, m_parameters.min_rto);
}

void Sender::note_marks(std::uint64_t bytes, bool marked) {
    m_sample_bytes += bytes;
    m_sample_marked += marked ? bytes : 0;
    if (m_acknowledged > m_sample_end) {
        const double share =
            static_cast<double>(m_sample_marked) / static_cast<double>(m_sample_bytes);
        m_alpha += kDctcpGain * (share - m_alpha);
        m_sample_end = m_unsent;
        m_sample_bytes = 0;
        m_sample_marked = 0;
    }
    if (marked) {
        reduce_by(m_alpha / 2);
    }
}

void Sender::grow(std::uint64_t bytes) {
    const auto more = static_cast<double>(bytes);
    if (m_window < m_slow_start_threshold) {
        m_window = std::min(m_window + more, m_slow_start_threshold);
    } else if (m_acknowledged > m_recovery_end) {
        m_window = std::min(m_window + m_mss * more / m_window,
                            static_cast<double>(m_parameters.window.count()));
    }
}

void Sender::reduce_by(double share) {
    if (m_acknowledged >= m_recovery_end) {
        m_slow_start_threshold = std::max(m_window * (1 - share), 2.0 * m_mss);
        m_window = m_slow_start_threshold;
        m_recovery_end = m_unsent;
    }
}

}  // namespace hcasim::host::tcp
