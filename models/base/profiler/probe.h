#pragma once

#include <cstdint>
#include <string>

#include "models/base/time.h"

namespace hcasim {

/// What a probe's share of a run's time means. A shortage causes those listed after it, since what
/// waits for it holds on to them.
enum class ProbeKind : std::uint8_t {
    /// It only delays, and has no share.
    delay,
    /// It refused packets, which had to come again. That keeps servers busy in vain.
    loss,
    /// It was busy.
    server,
    /// A server that fills a deep queue in bursts, and so is busy in vain while that drains slowly.
    feeder,
    // Work waited for it.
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
    /// So does software's own queue, and also when a server is merely busy.
    software_shortage,
};

constexpr bool is_server(ProbeKind kind) {
    return kind == ProbeKind::server || kind == ProbeKind::feeder;
}

/// How much there is of something finite.
struct Capacity {
    std::uint64_t amount = 0;
    const char* unit = "";
    /// The key that sets it.
    std::string setting;
};

/// What is known of one probe.
struct ProbeRecord {
    bool is_resource() const { return !capacity.setting.empty(); }
    double area_at(Time now) const {
        return area + static_cast<double>(used) * (now - used_since).in_ns();
    }

    /// The host or switch.
    std::string place;
    std::string name;
    ProbeKind kind = ProbeKind::delay;
    /// Busy, or waited for.
    Time total;
    Time short_since = Time::never();
    /// For so long it was what held the run back.
    Time binding;

    // Of a resource.
    Capacity capacity;
    std::uint64_t used = 0;
    std::uint64_t peak = 0;
    /// The integral of `used` up to `used_since`, in its unit times nanoseconds.
    double area = 0;
    Time used_since;

    /// The part of `total` that is still to be set against a slice of time.
    Time unsliced;
    bool is_active = false;
};

}  // namespace hcasim
