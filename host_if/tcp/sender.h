#pragma once

#include "host_if/tcp/header.h"
#include "host_if/tcp/parameters.h"

namespace hcasim::host::tcp {

/// What a connection may send: slow start, congestion avoidance, recovery by SACK, the timeout, and
/// DCTCP. It is a plain value with no clock, and its owner cuts the stream into segments.
class Sender {
public:
    /// The parameters must outlive the sender.
    Sender(const Parameters& parameters, std::uint32_t mss);

    void append(std::uint64_t bytes) { m_end += bytes; }
    /// Where the next segment begins, if one may go.
    std::optional<std::uint64_t> next() const;
    void on_sent(Block segment, Time now);
    void on_acknowledgement(const Header& header, Time round_trip, Time now);
    void on_timeout(Time now);

    std::uint64_t end() const { return m_end; }
    std::uint64_t acknowledged() const { return m_acknowledged; }
    std::uint64_t unsent() const { return m_unsent; }
    double window() const { return m_window; }
    Time deadline() const { return m_deadline; }

private:
    std::uint64_t in_flight() const;
    void note_round_trip(Time sample);
    void note_marks(std::uint64_t bytes, bool marked);
    void grow(std::uint64_t bytes);
    void reduce_by(double share);

    const Parameters& m_parameters;
    std::uint32_t m_mss;

    // Offsets in the stream.
    std::uint64_t m_acknowledged = 0;
    /// Every hole before this offset has been retransmitted.
    std::uint64_t m_repaired = 0;
    /// Every hole before this offset counts as lost.
    std::uint64_t m_lost = 0;
    std::uint64_t m_unsent = 0;
    std::uint64_t m_end = 0;
    Ranges m_sacked;

    double m_window;
    double m_slow_start_threshold;
    /// The recovery point: the window is not reduced again until this offset has been acknowledged.
    std::uint64_t m_recovery_end = 0;

    std::optional<Time> m_smoothed;
    Time m_variation;
    Time m_timeout;
    Time m_deadline = Time::never();

    // DCTCP's estimate of the share that is marked, and its present sample.
    double m_alpha = 1;
    std::uint64_t m_sample_end = 0;
    std::uint64_t m_sample_bytes = 0;
    std::uint64_t m_sample_marked = 0;
};

}  // namespace hcasim::host::tcp
