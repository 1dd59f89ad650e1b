#include "traces/player/fast/stretches.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hcasim::traces {
namespace {

/// Two halves of a measurement may differ by this, so their mean is off by about half of it.
constexpr double kMostDrift = 0.02;
constexpr double kOutlier = 3;
/// While some members draw ahead, they take bandwidth that the others will get later.
constexpr double kMostSpread = 0.05;
/// A skip is at most so many times the stretch before it, so a pace that only paused is found out.
constexpr double kBoldness = 8;
/// The share of a stretch by which a course may be out of step, since it cuts whole units.
constexpr double kMostRounding = 0.005;
/// Congestion control saws up and down over hundreds of microseconds.
constexpr Time kLeastCongestedStretch = Time::ms(2);
/// A pace may settle too slowly for its drift to show, so it is measured for as long as that is
/// cheap.
constexpr std::uint64_t kLeastEvents = 1'000'000;
constexpr Time kBetweenLooks = Time::us(2);
constexpr Time kBetweenReadings = Time::us(10);

}  // namespace

Stretches::Stretches(Clock& clock, Ledger& ledger)
    : m_clock(clock),
      m_ledger(ledger),
      m_look(clock.calendar(), Callback<>::to<&Stretches::look>(this)) {}

Stretches::Id Stretches::add(Course& course) {
    disturb();
    m_tracks[m_next_id].course = &course;
    return m_next_id++;
}

void Stretches::remove(Id id) {
    disturb();
    m_tracks.erase(id);
}

void Stretches::disturb() {
    ++m_stretch;
    m_start = now();
    m_events_before = m_clock.calendar().executed();
    m_next_allowance = now();
    m_skipped = {};
    m_allowance_ns = 0;
    m_readings.clear();
}

void Stretches::hold(int change) {
    m_holds += change;
    disturb();
}

void Stretches::mark(Id id, const Progress& progress) {
    Track& track = m_tracks.at(id);
    if (std::exchange(track.stretch, m_stretch) != m_stretch) {
        track.marks.clear();
    }
    track.marks.push_back({progress, now()});
    if (m_holds == 0 && !m_look.armed()) {
        m_look.set(now() + kBetweenLooks);
    }
}

/// Gives the share by which the pace drifts, or nothing if there is no pace to go by. The first
/// third of the stretch is left for it to settle.
std::optional<double> Stretches::measure(Track& track) const {
    const std::size_t count = track.stretch == m_stretch ? track.marks.size() : 0;
    const std::size_t half = count == 0 ? 0 : (count - 1) / 3;
    const bool is_still =
        count == 0 || now() - track.marks.back().at > track.marks.back().at - m_start;
    track.pace = 0;
    if (half == 0 || is_still) {
        return is_still && track.course->may_be_waiting() ? std::optional(0.0) : std::nullopt;
    }
    const auto pace_between = [](const Mark& first, const Mark& last) {
        return (last.done - first.done) / std::max((last.at - first.at).in_ns(), 1e-3);
    };
    const Mark& first = track.marks[count - 1 - 2 * half];
    const Mark& middle = track.marks[count - 1 - half];
    const Mark& last = track.marks.back();
    track.pace = pace_between(first, last);
    const double drift = std::abs(pace_between(first, middle) - pace_between(middle, last));
    const bool keeps_together =
        std::abs(last.lead - first.lead) <= kMostSpread * (last.done - first.done);
    const bool is_recent = now() - last.at <= last.at - first.at;
    return keeps_together && is_recent ? std::optional(drift / track.pace) : std::nullopt;
}

/// Among many courses, chance alone always makes some drift more than the rest.
bool Stretches::is_steady() {
    double squares = 0;
    double moving = 0;
    for (auto& [id, track] : m_tracks) {
        const std::optional<double> drift = measure(track);
        if (!drift || *drift > kOutlier * kMostDrift) {
            return false;
        }
        squares += *drift * *drift;
        moving += track.pace > 0 ? 1 : 0;
    }
    return squares <= kMostDrift * kMostDrift * moving;
}

void Stretches::look() {
    Hardware& hardware = m_ledger.hardware();
    const Time to_change = hardware.time_to_change();
    if (std::exchange(m_changes, hardware.changes()) != hardware.changes() || to_change == Time{}) {
        disturb();
    }
    const Time length = now() - m_start;
    if (m_readings.empty() ||
        now() - m_readings.back().at >= std::max(kBetweenReadings, length / 16)) {
        Reading reading{now(), m_ledger.read()};
        if (m_ledger.needs_packets()) {
            disturb();
        }
        m_readings.push_back(std::move(reading));
    }
    const bool is_cheap = m_clock.calendar().executed() - m_events_before < kLeastEvents;
    if (m_holds > 0 || is_cheap || m_readings.size() < 2 ||
        (m_ledger.is_congested() && length < kLeastCongestedStretch) ||
        (m_allowance_ns == 0 && now() < m_next_allowance) || !is_steady()) {
        return;
    }
    if (m_allowance_ns == 0) {
        m_allowance_ns = kBoldness * (length + m_skipped).in_ns();
        m_next_allowance = now() + length / 4;
    }
    const double room = longest_room().in_ns();
    const double ns = longest_skip(std::min(m_allowance_ns, room));
    // The end of a computation only interrupts a skip.
    m_allowance_ns = ns == room ? m_allowance_ns - ns : 0;
    if (ns > 0) {
        skip(ns);
    }
}

Time Stretches::longest_room() const {
    return std::min(m_clock.room(), m_ledger.hardware().time_to_change());
}

/// Of those that every course can follow.
double Stretches::longest_skip(double limit_ns) {
    const auto fit = [](Track& track, double ns) {
        return (track.course->cut(track.pace * ns + track.owed, false) - track.owed) / track.pace;
    };
    const double length = (now() - m_start + m_skipped).in_ns();
    double ns = limit_ns;
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (auto& [id, track] : m_tracks) {
            const double own = track.pace > 0 ? fit(track, ns) : ns;
            if (ns - own > kMostRounding * (length + ns)) {
                ns = own;
                has_shrunk = true;
            }
            if (ns <= 0) {
                return 0;
            }
        }
    }
    const bool moves =
        std::ranges::any_of(m_tracks, [](const auto& entry) { return entry.second.pace > 0; });
    return moves ? ns : 0;
}

void Stretches::skip(double ns) {
    for (auto& [id, track] : m_tracks) {
        if (track.pace > 0) {
            track.owed += track.pace * ns;
            track.owed -= track.course->cut(track.owed, true);
        }
    }
    const Reading& settled =
        *std::ranges::lower_bound(m_readings.begin(), m_readings.end() - 2,
                                  m_start + (now() - m_start) / 3, {}, &Reading::at);
    const Reading& last = m_readings.back();
    m_ledger.counters += (last.counters - settled.counters) * (ns / (last.at - settled.at).in_ns());
    ++m_ledger.skips;
    const Time duration = std::min(Time::ps(std::llround(ns * 1000)), longest_room());
    m_skipped += duration;
    m_clock.skip(duration);
    m_ledger.hardware().skip(duration);
}

}  // namespace hcasim::traces
