#include "models/base/profiler/profiler.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

namespace hcasim {
namespace {

/// Longer than the loops within an adapter, and shorter than the phases of a workload.
constexpr Time kSlice = Time::us(5);

// Shares of a slice.
constexpr double kNeverIdle = 0.97;
constexpr double kSaturated = 0.9;
constexpr double kMostlyBusy = 0.75;
constexpr double kChronic = 0.5;

/// What a slice was like as a whole.
struct Outline {
    void add(ProbeKind kind, double share) {
        idle = is_server(kind) ? std::min(idle, 1 - share) : idle;
        is_choked = is_choked || (share >= kNeverIdle && kind >= ProbeKind::pcie_shortage &&
                                  kind <= ProbeKind::miss_shortage);
    }

    /// The share that the busiest server had left.
    double idle = 1;
    /// Something within an adapter was waited for throughout.
    bool is_choked = false;
};

int place_of(ProbeKind kind) {
    return 2 * static_cast<int>(kind);
}

/// The more a server idles, the more shortages may be the reason.
std::optional<int> rank_of_server(double share) {
    if (share >= kNeverIdle) {
        return place_of(ProbeKind::server);
    }
    if (share >= kSaturated) {
        return place_of(ProbeKind::miss_shortage) + 1;
    }
    return share >= kMostlyBusy ? std::optional{place_of(ProbeKind::window_shortage) + 1}
                                : std::nullopt;
}

/// Of the parts that qualify in a slice, the one with the least rank holds the others back.
std::optional<int> rank_of(ProbeKind kind, double share, const Outline& outline) {
    if (kind == ProbeKind::delay || (kind == ProbeKind::feeder && outline.is_choked)) {
        return std::nullopt;
    }
    if (is_server(kind)) {
        return rank_of_server(share);
    }
    double least = kChronic;
    if (kind == ProbeKind::stage_shortage) {
        // A shallow queue is full whenever its stage is at work.
        least = kSaturated;
    } else if (kind > ProbeKind::rate_shortage && kind < ProbeKind::sender_shortage) {
        // These stall only for as long as they starve the servers.
        least = std::max(kChronic * outline.idle, 1 - kNeverIdle);
    }
    return share >= least ? std::optional{place_of(kind)} : std::nullopt;
}

void settle_shortage(ProbeRecord& record, bool is_short, Time now) {
    if (record.short_since != Time::never()) {
        record.total += now - record.short_since;
        record.unsliced += now - record.short_since;
    }
    record.short_since = is_short ? now : Time::never();
}

void settle_area(ProbeRecord& record, Time now) {
    record.area = record.area_at(now);
    record.used_since = now;
}

}  // namespace

Probe Profiler::add(std::string_view name, ProbeKind kind, Capacity capacity) {
    if (!m_enabled) {
        return Probe::unclaimed;
    }
    m_records.push_back({.place = m_place,
                         .name = std::string(name),
                         .kind = kind,
                         .capacity = std::move(capacity)});
    return Probe{static_cast<std::uint32_t>(m_records.size() - 1)};
}

void Profiler::resize(Probe probe, std::uint64_t amount) {
    at(probe).capacity.amount = amount;
}

ProbeRecord& Profiler::activate(Probe probe) {
    ProbeRecord& record = at(probe);
    if (!std::exchange(record.is_active, true)) {
        m_active.push_back(probe);
    }
    return record;
}

void Profiler::add_busy(Probe probe, Time duration) {
    ProbeRecord& record = activate(probe);
    record.total += duration;
    record.unsliced += duration;
}

void Profiler::change_shortage(Probe probe, bool is_short, Time now) {
    if (is_short != (at(probe).short_since != Time::never())) {
        settle_shortage(activate(probe), is_short, now);
    }
}

void Profiler::change_use(Probe probe, std::uint64_t used, Time now) {
    ProbeRecord& record = at(probe);
    settle_area(record, now);
    record.used = used;
    record.peak = std::max(record.peak, used);
}

void Profiler::add_use(Probe probe, std::uint64_t used, Time duration, std::uint64_t peak) {
    ProbeRecord& record = at(probe);
    record.area += static_cast<double>(used) * duration.in_ns();
    record.peak = std::max(record.peak, peak);
}

void Profiler::close_slice(Time end) {
    const Time length = end - std::exchange(m_slice_start, end);
    m_slice_end = end + kSlice;
    if (length == Time{}) {
        return;
    }
    const auto share_of = [length](const ProbeRecord& record) {
        return std::min(record.unsliced, length).in_ns() / length.in_ns();
    };
    Outline outline;
    for (const Probe probe : m_active) {
        ProbeRecord& record = at(probe);
        settle_shortage(record, record.short_since != Time::never(), end);
        outline.add(record.kind, share_of(record));
    }
    std::optional<std::tuple<int, double, Probe>> best;
    for (const Probe probe : m_active) {
        ProbeRecord& record = at(probe);
        const double share = share_of(record);
        record.unsliced = record.unsliced - std::min(record.unsliced, length);
        record.is_active = record.unsliced != Time{} || record.short_since != Time::never();
        if (const std::optional<int> rank = rank_of(record.kind, share, outline)) {
            // A full queue fills those before it, and stages are made in the pipeline's order.
            const bool is_stage = record.kind == ProbeKind::stage_shortage;
            const std::tuple own{*rank, is_stage ? -static_cast<double>(probe) : -share, probe};
            best = std::min(own, best.value_or(own));
        }
    }
    std::erase_if(m_active, [this](Probe probe) { return !at(probe).is_active; });
    if (best) {
        at(std::get<Probe>(*best)).binding += length;
    }
    m_unbound_for = best ? Time{} : m_unbound_for + length;
}

void Profiler::close_slices(Time now) {
    close_slice(m_slice_end);
    // Nothing has happened since, so the rest is one slice however long.
    if (now >= m_slice_end) {
        close_slice(now);
    }
}

void Profiler::end_wait_for(const Probe& probe) {
    if (m_enabled) {
        const Time waited = std::exchange(m_unbound_for, Time{});
        at(probe).binding += waited;
        at(probe).total += waited;
    }
}

void Profiler::restart_totals(Time now) {
    for (ProbeRecord& record : m_records) {
        settle_shortage(record, record.short_since != Time::never(), now);
        record.total = {};
        record.unsliced = {};
        record.binding = {};
        record.area = 0;
        record.used_since = now;
        record.peak = record.used;
    }
    m_slice_start = now;
    m_slice_end = now + kSlice;
    m_unbound_for = {};
}

std::vector<ProbeRecord> Profiler::totals(Time now) const {
    Profiler ended;
    ended.m_records = m_records;
    ended.m_active = m_active;
    ended.m_slice_start = m_slice_start;
    ended.close_slice(now);
    for (ProbeRecord& record : ended.m_records) {
        settle_area(record, now);
    }
    return std::move(ended.m_records);
}

void Profiler::trace_from(Time start) {
    m_tracing = m_enabled;
    m_path.restart(start);
}

}  // namespace hcasim
