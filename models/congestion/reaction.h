#pragma once

#include <memory>
#include <optional>
#include <span>

#include "models/congestion/parameters.h"
#include "models/wire/packet.h"

namespace hcasim::congestion {

/// What an ACK tells, as far as the algorithm's Signals ask.
struct Feedback {
    /// From the request's first bit leaving the port.
    Time round_trip;
    std::span<const wire::Hop> hops;
};

/// How one QP's sender reacts to congestion. It has no clock: its owner calls on_deadline().
class Reaction {
public:
    virtual ~Reaction() = default;

    virtual void on_notification(Time /*now*/) {}
    virtual void on_acknowledgement(Time /*now*/, const Feedback& /*feedback*/) {}
    /// After each of the QP's turns, while it has a rate().
    virtual void on_sent(Time /*now*/, std::uint32_t /*bytes*/) {}
    virtual void on_deadline(Time /*now*/) {}

    // Each is empty while it holds nothing back.
    virtual std::optional<Rate> rate() const = 0;
    virtual std::optional<Bytes> window() const { return std::nullopt; }
    virtual Time next_deadline() const { return Time::never(); }
};

/// Null if there is no congestion control. The parameters must outlive it.
std::unique_ptr<Reaction> make_reaction(const Parameters& parameters, Rate line_rate);

}  // namespace hcasim::congestion
