#pragma once

#include "models/congestion/parameters.h"
#include "models/link/port.h"

namespace hcasim::fabric {

/// A gateway's latency, rate and buffer. No vendor publishes these, so the defaults are assumed.
struct GatewayParameters {
    Time latency = Time::us(1);
    std::optional<Rate> rate;
    Bytes buffer = Bytes::kib(512);

    void declare(ParameterTable& table);
};

/// Joins an InfiniBand island to a RoCE one, as a host of each. It stores each packet whole,
/// rewrites its headers, and keeps its input buffer until it has left. So a PFC pause on one side
/// withholds credits on the other, and a lack of credits leads to a pause.
class Gateway final : link::PortOwner, Pinned {
public:
    /// The settings of one of the gateway's two networks.
    struct Side {
        const link::Parameters& link;
        const congestion::Parameters& congestion;
        /// The DSCP and PCP, or the SL, that RDMA traffic has on this network.
        link::Marking marking;
    };

    Gateway(Calendar& calendar, wire::PacketPool& pool, const GatewayParameters& parameters,
            const Side& infiniband, const Side& ethernet);

    link::Port& port(bool on_ethernet) { return m_ways[on_ethernet ? 1 : 0].port; }

    std::uint64_t packets() const { return m_packets; }
    /// For how long the busier direction has been translating.
    Time busy() const { return std::max(m_ways[0].busy, m_ways[1].busy); }

private:
    /// One direction through the gateway: a port, and the translation of what arrives there.
    struct Way {
        Side side;
        link::Port port;
        Probe probe;
        Time free_at;
        Time busy;
    };

    void on_received(std::uint32_t input, wire::Packet* packet) override;
    void on_sent(wire::Receipt receipt) override;
    void translate(wire::Packet* packet);

    Calendar& m_calendar;
    Rate m_rate;
    std::array<Way, 2> m_ways;
    Event m_translated;
    std::uint64_t m_packets = 0;
};

}  // namespace hcasim::fabric
