#pragma once

#include "traces/player/nccl/fifo.h"
#include "traces/player/nccl/pacer.h"
#include "traces/player/nccl/proxy.h"
#include "traces/player/network/scale_up.h"

namespace hcasim::traces::nccl {

class Recurrences;

/// What the GPUs of one job share.
struct Runtime {
    Runtime(Planner& own_planner, const PlayerSettings& own_settings, Tally& own_tally,
            const Clock& own_clock, ScaleUpNetwork& own_scale_up)
        : planner(own_planner),
          settings(own_settings),
          tally(own_tally),
          clock(own_clock),
          scale_up(own_scale_up),
          rules(planner.system(), settings) {}

    Planner& planner;
    const PlayerSettings& settings;
    Tally& tally;
    const Clock& clock;
    ScaleUpNetwork& scale_up;
    WireRules rules;
    /// Null without --fast.
    Stretches* stretches = nullptr;
    Ledger* ledger = nullptr;
    /// Null too unless the job is long.
    Recurrences* recurrences = nullptr;

    /// By rank, for those that have connections to other nodes.
    std::map<std::uint32_t, Proxy> proxies;
    std::map<ConnectionId, Fifo> fifos;
    /// With --fast, the pacer of each message that one of its ranks has launched.
    std::map<const Message*, Pacer> pacers;
};

/// One GPU, as the kernels that run on it see it.
class Device : Pinned {
public:
    /// Without a driver, it has no connections to other nodes.
    Device(Runtime& own_runtime, std::uint32_t own_rank, host::Driver* driver);

    Inlet& inlet(const Layout& layout, const Port& port, const Route& route);
    Outlet& outlet(const Layout& layout, const Port& port, const Route& route);

    /// The time that `share` of a channel's threads take to load or store so many bytes. It grows
    /// when the channels at work, of all communicators, outnumber the multiprocessors.
    Time time_to_copy(double bytes, double share) const;
    /// The time of one pass of all a channel's threads, which is a round trip to memory.
    Time pass_time() const { return time_to_copy(pass_bytes(Protocol::ll128), 1); }
    /// Notes that `share` of a channel has started to copy, or with a negative one has stopped.
    void occupy(double share) { m_channels_at_work += share; }
    /// For --explain: the busiest channel has been at work for so much longer.
    void note_busy(Time duration) { m_profiler.busy(m_probe, duration); }

    Runtime& runtime;
    const std::uint32_t rank;
    const Options& options;
    Alarm alarm;
    /// Null if no connection to another node goes through this GPU's adapter.
    Proxy* proxy = nullptr;

private:
    Fifo& fifo(const Layout& layout, const Port& port, const Route& route);

    Profiler& m_profiler;
    Probe m_probe;
    double m_channels_at_work = 0;
};

}  // namespace hcasim::traces::nccl
