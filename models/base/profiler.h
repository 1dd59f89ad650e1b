#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/critical_path.h"

namespace hcasim {

/// What a probe's share of a run's time means. A shortage usually causes those listed after it.
enum class ProbeKind : std::uint8_t {
    /// It only delays, and has no share.
    delay,
    /// It was busy.
    server,
    // Work waited for it.
    rate_shortage,
    cache_shortage,
    pcie_shortage,
    link_shortage,
};

/// Where the time goes: each part's share of a run, and the critical path of one message. It only
/// observes, and while it is off each call costs one test. It takes probes by reference, so that
/// one in a cold cache line is not read for nothing.
class Profiler {
public:
    struct Record {
        /// The host or switch.
        std::string place;
        std::string name;
        ProbeKind kind = ProbeKind::delay;
        Time total;
        Time short_since = Time::never();
    };

    /// Call it before the models are built.
    void enable() { m_enabled = true; }
    bool enabled() const { return m_enabled; }

    /// Of the probes that are added from now on.
    void set_place(std::string_view place) { m_place = place; }
    Probe add(std::string_view name, ProbeKind kind);
    const Record& record(Probe probe) const { return m_records[static_cast<std::size_t>(probe)]; }

    // Shares

    void busy(const Probe& probe, Time duration) {
        if (m_enabled) [[unlikely]] {
            m_records[static_cast<std::size_t>(probe)].total += duration;
        }
    }

    void set_short(const Probe& probe, bool is_short, Time now) {
        if (m_enabled) [[unlikely]] {
            change_shortage(m_records[static_cast<std::size_t>(probe)], is_short, now);
        }
    }

    void restart_totals(Time now);
    /// With each total since the last restart.
    std::vector<Record> totals(Time now) const;

    // The critical path

    /// Starts a path, and drops the last one.
    void trace_from(Time start);
    void stop_tracing() { m_tracing = false; }
    bool tracing() const { return m_tracing; }
    CriticalPath& path() { return m_path; }

    /// The next entry to be scheduled waits for this part until then.
    void leg(const Probe& probe, Time until) {
        if (m_tracing) [[unlikely]] {
            m_path.set_next(m_path.extend(m_path.next(), probe, until));
        }
    }

    /// For work that is queued now and scheduled later, by way of follow().
    Cause cause() const { return m_path.next(); }
    void follow(Cause cause) { m_path.set_next(cause); }

    /// That cause, and then a wait for this part.
    Cause after(Cause cause, Probe probe, Time until) {
        return m_tracing ? m_path.extend(cause, probe, until) : cause;
    }

private:
    static void change_shortage(Record& record, bool is_short, Time now);

    bool m_enabled = false;
    bool m_tracing = false;
    CriticalPath m_path;
    std::string m_place;
    std::vector<Record> m_records{{"", "timers and other waits"}, {"", "RTL blocks"}};
};

}  // namespace hcasim
