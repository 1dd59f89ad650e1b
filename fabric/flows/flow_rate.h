#pragma once

#include <cmath>
#include <limits>
#include <memory>

#include "models/base/random.h"
#include "models/base/ring.h"
#include "models/congestion/reaction.h"

namespace hcasim::fabric {

inline Time time_of(double ns) {
    return Time::ps(static_cast<std::int64_t>(ns * 1000));
}

/// The rate that congestion control allows a flow. It runs the adapters' own algorithm, on the
/// signals that the flow's packets would have raised.
class FlowRate {
public:
    static constexpr double kUnlimited = std::numeric_limits<double>::infinity();

    struct Setting {
        const congestion::Parameters& parameters;
        Rate line_rate;
        std::uint32_t mtu;
        double payload_share;
        /// The bytes that one ACK covers.
        double acknowledged;
        /// With empty queues.
        double round_trip;
        Random random;
    };

    /// What reached the destination from `start` to `end`, after `delay` in queues.
    struct Delivery {
        double start;
        double end;
        double bytes;
        double marked;
        double delay;
    };

    /// Whether flows can follow this algorithm.
    static bool knows(const congestion::Parameters& parameters);
    /// Null without congestion control.
    static std::unique_ptr<FlowRate> make(const Setting& setting);

    virtual ~FlowRate() = default;

    virtual void on_delivery(const Delivery& delivery) = 0;
    /// The rate from `now`, for a flow that has sent `bytes` since the last call.
    virtual double rate_at(double now, double bytes) = 0;

    // DCQCN takes milliseconds to recover, so its state passes between packets and flows. NSCC
    // finds its window again in a few round trips.
    virtual void resume_from(std::unique_ptr<congestion::Reaction> /*state*/) {}
    virtual std::unique_ptr<congestion::Reaction> copy_of_state(double /*now*/) { return nullptr; }
};

}  // namespace hcasim::fabric
