#pragma once

#include <memory>
#include <utility>
#include <valarray>

#include "traces/player/network/clock.h"
#include "traces/player/network/latency_counts.h"

namespace hcasim::traces {

/// Totals of messages, bytes and packets. A total may be negative for a while, and then wraps.
struct Traffic {
    void add(const Traffic& more, std::int64_t times = 1) {
        messages += more.messages * times;
        bytes += more.bytes * times;
        near_bytes += more.near_bytes * times;
        far_bytes += more.far_bytes * times;
        packets += more.packets * times;
        protocol_messages += more.protocol_messages * times;
        relayed_messages += more.relayed_messages * times;
    }

    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
    /// The bytes that scale-up links carry, and those that adapters do, with the protocols' own.
    std::uint64_t near_bytes = 0;
    std::uint64_t far_bytes = 0;
    std::uint64_t packets = 0;
    std::uint64_t protocol_messages = 0;
    /// Those that leave through the adapter of another GPU than their own.
    std::uint64_t relayed_messages = 0;
};

/// One reading of the cluster, as far as --fast must know it.
struct Gauges {
    /// All the cluster's counters, in an order that only the function that reads them knows.
    std::valarray<double> counters;
    /// Marks, trims and pauses so far.
    std::uint64_t congestion_signals = 0;
    std::uint64_t drops = 0;
};

/// What --fast must know of the adapters and the fabric, beyond what a rank can see.
class Hardware {
public:
    virtual ~Hardware() = default;

    /// One direction of a cable, or of all the cables over which packets are spread.
    struct Link {
        std::uint32_t number = 0;
        double bytes_per_ns = 0;
    };

    virtual Gauges read() = 0;
    /// The links that a QP's packets take now. Empty if that cannot be said.
    virtual std::vector<Link> path_of(std::uint32_t host, std::uint32_t qp) = 0;
    /// The failures, repairs and other changes so far, and how long it is until the next.
    virtual std::size_t changes() = 0;
    virtual Time time_to_change() = 0;
    virtual void skip(Time duration) = 0;
};

/// Reads the cluster, and keeps account of all that --fast leaves out.
class Ledger {
public:
    /// `loss_memory` is how long a lost packet may keep its sender waiting.
    Ledger(const Clock& clock, std::unique_ptr<Hardware> hardware, Time loss_memory)
        : m_clock(clock), m_hardware(std::move(hardware)), m_loss_memory(loss_memory) {}

    Hardware& hardware() const { return *m_hardware; }

    /// Reads the counters of what has been simulated, and notes any new congestion or loss.
    /// The counts of latencies come first, and the cluster's counters after them.
    std::valarray<double> read() {
        Gauges gauges = m_hardware->read();
        const Time now = m_clock.calendar().now();
        if (std::exchange(m_signals, gauges.congestion_signals) != gauges.congestion_signals) {
            m_congested_until = now + kCongestionMemory;
        }
        if (std::exchange(m_drops, gauges.drops) != gauges.drops) {
            m_lossy_until = now + m_loss_memory;
        }
        std::valarray<double> all(LatencyCounts::kBins + gauges.counters.size());
        std::ranges::copy(gauges.counters,
                          std::ranges::copy(latencies.counts(), std::begin(all)).out);
        if (counters.size() == 0) {
            counters.resize(all.size());
        }
        return all;
    }

    // These two answer as of the last read().
    bool is_congested() const { return m_clock.calendar().now() < m_congested_until; }
    bool needs_packets() const { return m_clock.calendar().now() < m_lossy_until; }

    /// Of the messages that were simulated.
    LatencyCounts latencies;

    // The traffic that was left out, counted exactly.
    Traffic traffic;

    /// An estimate, from measurements, of what the traffic left out would add to the counters.
    std::valarray<double> counters;
    std::uint64_t phases_reused = 0;
    Time time_reused;
    std::uint64_t skips = 0;

private:
    /// Senders take about this long to forget congestion.
    static constexpr Time kCongestionMemory = Time::ms(10);

    const Clock& m_clock;
    std::unique_ptr<Hardware> m_hardware;
    Time m_loss_memory;
    std::uint64_t m_signals = 0;
    std::uint64_t m_drops = 0;
    Time m_congested_until;
    Time m_lossy_until;
};

}  // namespace hcasim::traces
