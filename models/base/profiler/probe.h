#pragma once

#include <cstdint>
#include <string>

#include "models/base/time.h"

namespace hcasim {

/// What a probe's share of a run's time means. The order matters: a shortage causes those listed
/// after it, since work that waits for one resource holds on to the others.
enum class ProbeKind : std::uint8_t {
    /// A pure latency, which shows on the critical path but has no share.
    delay,
    /// A part that drops packets. They must be sent again, which keeps servers busy in vain.
    loss,
    /// A part that does one thing at a time. Its share is the time that it was busy.
    server,
    /// A server that fills a deep queue in bursts, and so is busy in vain while that drains slowly.
    feeder,
    // For each kind of shortage, the share is the time that work waited for the resource.
    rate_shortage,
    pcie_shortage,
    fetch_shortage,
    miss_shortage,
    stage_shortage,
    receiver_shortage,
    link_shortage,
    sender_shortage,
    cache_shortage,
    /// A window fills whenever anything else is short.
    window_shortage,
    /// Software's own queue also fills when anything else is short, or when a server is just busy.
    software_shortage,
};

constexpr bool is_server(ProbeKind kind) {
    return kind == ProbeKind::server || kind == ProbeKind::feeder;
}

/// The size of a finite resource.
struct Capacity {
    std::uint64_t amount = 0;
    const char* unit = "";
    /// The key of the parameter that sets the amount.
    std::string setting;
};

/// What the profiler has recorded for one probe.
struct ProbeRecord {
    bool is_resource() const { return !capacity.setting.empty(); }
    double area_at(Time now) const {
        return area + static_cast<double>(used) * (now - used_since).in_ns();
    }

    /// The host or switch that the part belongs to.
    std::string place;
    std::string name;
    ProbeKind kind = ProbeKind::delay;
    /// The time that the part was busy, or was waited for.
    Time total;
    Time short_since = Time::never();
    /// The time for which this part was the bottleneck of the run.
    Time binding;

    // The fields from here to `used_since` apply only to a resource.
    Capacity capacity;
    std::uint64_t used = 0;
    std::uint64_t peak = 0;
    /// The integral of `used` up to `used_since`, in its unit times nanoseconds.
    double area = 0;
    Time used_since;

    /// The part of `total` that has not yet been assigned to a slice of time.
    Time unsliced;
    bool is_active = false;
};

}  // namespace hcasim
