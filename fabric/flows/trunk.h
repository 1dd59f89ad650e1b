// The links of the flow tier. Its times are in nanoseconds, and its amounts in bytes of payload.
#pragma once

#include <vector>

#include "models/base/profiler/probe.h"
#include "models/base/ring.h"

namespace hcasim::fabric {

class Flow;
struct Trunk;

/// One trunk of a flow's path. A path is an array of these, so a hop's neighbours are beside it.
struct Hop {
    Trunk* trunk = nullptr;
    Flow* flow = nullptr;
    /// What reaches the trunk in the present step, and how much of that has ECN's mark.
    double bytes = 0;
    double marked = 0;
};

/// The packet buffers of one switch, or of several that share their load evenly.
struct BufferPool {
    std::vector<std::uint32_t> switches;
    double size = 0;
    double held = 0;
};

/// One direction of a cable, or of all the cables over which a fabric spreads the same packets.
struct alignas(kCacheLineBytes) Trunk {
    /// A flow's part of what came in one step, and has to wait.
    struct Parcel {
        Hop* hop = nullptr;
        double bytes = 0;
        double marked = 0;
    };

    /// The parcels of one step. They leave together, after those of earlier steps.
    struct Batch {
        std::uint32_t parcels = 0;
        double bytes = 0;
    };

    /// The last byte of a message. It leaves when `served` has reached its `place`.
    struct End {
        Hop* hop = nullptr;
        double time = 0;
        double place = 0;
    };

    /// What it may have in the far end's buffer before credits run out, or PFC pauses it.
    double limit() const { return reserve + alpha * (far->size - far->held); }

    // What each step touches comes first.

    /// The pools of the switches at its ends. Null for a host.
    BufferPool* near = nullptr;
    BufferPool* far = nullptr;
    /// What has come through it and is still in the far end's buffer.
    double held = 0;
    /// What is expected to leave that in this step: all that the far end's queues will send of it,
    /// and as much as went straight through in the last.
    double draining = 0;
    /// How long a packet that joined the queue now would wait.
    double delay = 0;
    double arriving = 0;
    /// Trunks are served in the order of their ranks, which rise along every path.
    std::uint32_t rank = 0;
    std::uint32_t ports = 1;
    bool is_active = false;
    std::vector<Hop*> arrivals;
    std::vector<End> arriving_ends;

    double rate = 0;
    /// The share of that which it lost in the last step, to uneven spreading.
    double loss = 0;
    double reserve = 0;
    double alpha = 0;
    /// The other direction, if one end is a host.
    Trunk* opposite = nullptr;
    /// What it sent in the step that ended at `sent_until`.
    double sent = 0;
    double sent_until = 0;
    /// What it may send in this step. It is known ahead if there is a queue.
    double budget = 0;

    Ring<Batch> batches;
    Ring<Parcel> parcels;
    Ring<End> ends;
    double queued = 0;
    double mean_rate = 0;
    double served = 0;
    // ECN's thresholds, over all its ports. It marks nothing if `kmax` is zero.
    double kmin = 0;
    double kmax = 0;
    double pmax = 0;

    /// Of the cable and the switch at its end.
    double latency = 0;
    /// What it brings to the trunk whose `loss` is being worked out.
    double brought = 0;
    /// Those of its first port, for --explain.
    Probe wire = Probe::unclaimed;
    Probe blocked = Probe::unclaimed;
};

}  // namespace hcasim::fabric
