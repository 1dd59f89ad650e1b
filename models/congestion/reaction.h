#pragma once

#include <memory>
#include <optional>
#include <span>

#include "models/congestion/parameters.h"
#include "models/wire/packet.h"

namespace hcasim::congestion {

/// The measurements that an ACK brings, as far as the algorithm's Signals ask for them.
struct Feedback {
    /// The round trip, measured from the request's first bit leaving the port.
    Time round_trip;
    std::span<const wire::Hop> hops;
};

/// How one QP's sender reacts to congestion. It has no clock: its owner calls on_deadline().
class Reaction {
public:
    virtual ~Reaction() = default;

    virtual void on_notification(Time /*now*/) {}
    virtual void on_acknowledgement(Time /*now*/, const Feedback& /*feedback*/) {}
    /// Called after each of the QP's turns to send, while it has a rate().
    virtual void on_sent(Time /*now*/, std::uint32_t /*bytes*/) {}
    virtual void on_deadline(Time /*now*/) {}

    // The sender's limits. rate() and window() are each empty while they hold nothing back.
    virtual std::optional<Rate> rate() const = 0;
    virtual std::optional<Bytes> window() const { return std::nullopt; }
    virtual Time next_deadline() const { return Time::never(); }

    /// One in the same state. Only the algorithms that --fast's flows follow have it.
    virtual std::unique_ptr<Reaction> copy() const { return nullptr; }
};

/// Makes one QP's congestion control, or null if there is none. The parameters must outlive it.
std::unique_ptr<Reaction> make_reaction(const Parameters& parameters, Rate line_rate);

}  // namespace hcasim::congestion
