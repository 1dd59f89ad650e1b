#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "models/congestion/dcqcn_parameters.h"
#include "models/wire/framing.h"

namespace hcasim::congestion {

class Reaction;

enum class Algorithm : std::uint8_t {
    automatic,
    none,
    ibcc,
    dcqcn,
    timely,
    hpcc,
    nscc,
    rccc,
    nscc_and_rccc
};

/// The base round trip that an adapter assumes if it is not told that of its fabric.
constexpr Time kUsualRoundTrip = Time::us(8);

/// The congestion signals that an algorithm needs.
struct Signals {
    /// Switches mark packets with ECN or FECN, and receivers answer with CNPs.
    bool notifications = false;
    bool round_trips = false;
    /// Each ACK brings in-band telemetry from the switches' ports on the path.
    bool telemetry = false;
};

/// A congestion control algorithm that a testbench supplies.
struct OwnAlgorithm {
    Signals signals;
    std::function<std::unique_ptr<Reaction>(Rate line_rate)> make;
};

/// An entry of the congestion control table: after each packet, a sender waits for that packet's
/// time on the cable, times multiplier / 2^shift.
struct InjectionDelay {
    std::uint8_t shift = 0;
    std::uint16_t multiplier = 0;

    double packet_times() const { return static_cast<double>(multiplier) / (1 << shift); }
};

/// The parameters of InfiniBand's congestion control. No vendor publishes its values, so the
/// defaults are fitted to incasts at 400G.
struct IbccParameters {
    Bytes threshold = Bytes::kib(48);
    std::uint32_t marking_rate = 1;
    Bytes packet_size{0};

    std::uint32_t ccti_increase = 1;
    std::uint32_t ccti_min = 0;
    Time ccti_timer = Time::us(10);
    /// The congestion control table (CCT). If empty, entry i of 128 is i * i / 32 packet times,
    /// rounded up to an eighth.
    std::vector<InjectionDelay> table;

    std::uint32_t ccti_limit() const;
    InjectionDelay delay_at(std::uint32_t index) const;
};

struct TimelyParameters {
    std::optional<Time> low;
    std::optional<Time> high;
    std::optional<Rate> step;
    double beta = 0.8;
    /// The weight of a new sample in the gradient, as in the HPCC simulator. The paper gives none.
    double gain = 0.875;
};

struct HpccParameters {
    double utilisation = 0.95;
    std::uint32_t max_stage = 5;
    std::uint32_t flows = 16;
    std::uint32_t hops = 5;
};

inline double bytes_in(Rate rate, Time time) {
    return static_cast<double>(rate.bits_per_second()) / 8 * time.in_seconds();
}

/// Ultra Ethernet's parameters. The defaults are those of the consortium's simulator.
struct UetParameters {
    std::uint32_t paths = 64;
    /// The largest window, in bandwidth-delay products.
    double window = 1.5;
    /// The queueing delay that NSCC aims at, in round trips.
    double target_delay = 0.75;
    std::uint32_t pull = 4;
    std::optional<Time> timeout;
    bool trimming = true;
    /// Whether the run's routing wants a sender to vary its entropy.
    bool sprays = true;

    std::uint32_t largest_window(Rate line_rate, Time round_trip) const {
        return static_cast<std::uint32_t>(
            std::clamp(window * bytes_in(line_rate, round_trip), 1.0, 1e9));
    }

    /// The first retransmission timeout: by default, a round trip with full queues at six hops.
    Time first_timeout(Time round_trip) const {
        return timeout.value_or(Time::us(15) + round_trip * 7);
    }
};

struct Parameters {
    Algorithm algorithm = Algorithm::automatic;
    IbccParameters ibcc;
    DcqcnParameters dcqcn;
    TimelyParameters timely;
    HpccParameters hpcc;
    UetParameters uet;
    std::optional<Time> base_round_trip;
    std::uint32_t cnp_dscp = 48;
    std::uint32_t cnp_pcp = 6;
    /// A testbench's own algorithm, which takes the place of `algorithm`.
    std::optional<OwnAlgorithm> own;

    void declare(ParameterTable& table);
    /// Throws InputError if the algorithm does not suit the network, or its settings conflict.
    void validate(wire::Network network) const;
    /// Resolves `automatic`, which until then acts as none, and makes room in `framing` for any
    /// telemetry or credit requests.
    void fit(wire::Framing& framing);

    Time round_trip() const { return base_round_trip.value_or(kUsualRoundTrip); }
    bool uses_nscc() const {
        return algorithm == Algorithm::nscc || algorithm == Algorithm::nscc_and_rccc;
    }
    bool uses_credits() const {
        return algorithm == Algorithm::rccc || algorithm == Algorithm::nscc_and_rccc;
    }
    /// The signals that a Reaction gets. Ultra Ethernet's algorithms are in its transport instead.
    Signals signals() const;
    /// The number of switches for whose telemetry a packet has room.
    std::uint32_t reported_hops() const { return signals().telemetry ? hpcc.hops : 0; }
    Time notification_interval(Rate line_rate) const;
};

}  // namespace hcasim::congestion
