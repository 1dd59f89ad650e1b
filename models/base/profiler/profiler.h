#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/profiler/critical_path.h"
#include "models/base/profiler/probe.h"

namespace hcasim {

/// Where the time goes: each part's share of a run, and the critical path of one message. It only
/// observes, and while it is off each call costs one test. It takes probes by reference, so that
/// one in a cold cache line is not read for nothing.
class Profiler {
public:
    /// Turns profiling on. Call it before the models are built.
    void enable() { m_enabled = true; }
    bool enabled() const { return m_enabled; }

    /// Names the host or switch of the probes that are added from now on.
    void set_place(std::string_view place) { m_place = place; }
    Probe add(std::string_view name, ProbeKind kind, Capacity capacity = {});
    void resize(Probe probe, std::uint64_t amount);
    const ProbeRecord& record(Probe probe) const {
        return m_records[static_cast<std::size_t>(probe)];
    }

    // Shares

    void busy(const Probe& probe, Time duration) {
        if (m_enabled) [[unlikely]] {
            add_busy(probe, duration);
        }
    }

    void set_short(const Probe& probe, bool is_short, Time now) {
        if (m_enabled) [[unlikely]] {
            change_shortage(probe, is_short, now);
        }
    }

    void set_used(const Probe& probe, std::uint64_t used, Time now) {
        if (m_enabled) [[unlikely]] {
            change_use(probe, used, now);
        }
    }

    /// Records that `used` units stay in use for `duration`, while `peak` are in use in all.
    void add_use(Probe probe, std::uint64_t used, Time duration, std::uint64_t peak);

    // Bottlenecks. Time is cut into slices, and each goes to the part that held the others back.

    /// Called before each entry of the calendar runs.
    void on_run(Time now, std::uint32_t event) {
        if (now >= m_slice_end) {
            close_slices(now);
        }
        if (m_tracing) {
            m_path.on_run(now, event);
        }
    }

    /// Charges `probe` with the latest slices that had no bottleneck, as after a timeout.
    void end_wait_for(const Probe& probe);

    void restart_totals(Time now);
    /// Every probe's record, with its totals since restart_totals().
    std::vector<ProbeRecord> totals(Time now) const;

    // The critical path

    /// Starts tracing a new critical path, and drops the last one.
    void trace_from(Time start);
    void stop_tracing() { m_tracing = false; }
    bool tracing() const { return m_tracing; }
    CriticalPath& path() { return m_path; }

    /// Records that the next calendar entry to be scheduled waits for `probe` until `until`.
    void leg(const Probe& probe, Time until) {
        if (m_tracing) [[unlikely]] {
            m_path.set_next(m_path.extend(m_path.next(), probe, until));
        }
    }

    /// The current cause. Save it with work that is queued now, and pass it to follow() when that
    /// work is scheduled.
    Cause cause() const { return m_path.next(); }
    void follow(Cause cause) { m_path.set_next(cause); }

    /// `cause`, extended by a wait for `probe` that ends at `until`.
    Cause after(Cause cause, Probe probe, Time until) {
        return m_tracing ? m_path.extend(cause, probe, until) : cause;
    }

private:
    ProbeRecord& at(Probe probe) { return m_records[static_cast<std::size_t>(probe)]; }
    ProbeRecord& activate(Probe probe);
    void add_busy(Probe probe, Time duration);
    void change_shortage(Probe probe, bool is_short, Time now);
    void change_use(Probe probe, std::uint64_t used, Time now);
    void close_slice(Time end);
    void close_slices(Time now);

    bool m_enabled = false;
    bool m_tracing = false;
    CriticalPath m_path;
    std::string m_place;
    std::vector<ProbeRecord> m_records{{"", "timers and other waits"}, {"", "RTL blocks"}};
    /// Those with a share in the present slice.
    std::vector<Probe> m_active;
    Time m_slice_start;
    Time m_slice_end;
    Time m_unbound_for;
};

}  // namespace hcasim
