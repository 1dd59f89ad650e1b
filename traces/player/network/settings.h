#pragma once

#include "host_if/driver/verbs.h"
#include "host_if/payload.h"
#include "host_if/tcp/counters.h"
#include "host_if/tcp/parameters.h"
#include "models/base/histogram.h"
#include "traces/options/options.h"
#include "traces/player/network/span.h"

namespace hcasim::traces {

struct PlayerSettings {
    PlayerOptions options;
    host::QpPolicy policy;
    bool payload = false;
    Time trigger_delay;
    host::tcp::Parameters tcp;
    std::uint32_t mtu = 0;
    /// Nothing gets from one server to another sooner.
    Time least_latency;
};

/// From a flow's start until its sender has polled its last completion.
struct FlowTimes {
    Time start;
    Time finish = Time::never();
};

/// What the ranks add to as they run.
struct Tally {
    void pack(MessageBuffer& buffer) const {
        buffer.put(messages, bytes, protocol_messages, results, flows);
        latency.pack(buffer);
    }

    /// That of another process.
    void merge(MessageBuffer& buffer) {
        Tally other;
        buffer.take(other.messages, other.bytes, other.protocol_messages, other.results,
                    other.flows);
        messages += other.messages;
        bytes += other.bytes;
        protocol_messages += other.protocol_messages;
        results.verified_bytes += other.results.verified_bytes;
        results.mismatches += other.results.mismatches;
        for (std::size_t flow = 0; flow < flows.size(); ++flow) {
            flows[flow] =
                other.flows[flow].finish == Time::never() ? flows[flow] : other.flows[flow];
        }
        latency.merge(Histogram::unpack(buffer));
    }

    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
    /// Of the rendezvous protocol. Each is one packet.
    std::uint64_t protocol_messages = 0;
    /// From handing a message's data to the driver until its completion is polled.
    Histogram latency;
    /// Of the collectives' results.
    host::PayloadTotals results;
    /// By flow.
    std::vector<FlowTimes> flows;
    /// May be null.
    SpanLog* spans = nullptr;
};

}  // namespace hcasim::traces
