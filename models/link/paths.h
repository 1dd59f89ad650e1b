#pragma once

#include <span>

#include "models/wire/packet.h"

namespace hcasim::link {

/// A way from one of an adapter's ports to one of another's.
struct Path {
    /// The sender's port, from 0.
    std::uint8_t port = 0;
    wire::Address source = 0;
    wire::Address destination = 0;
};

/// What adapters with several ports know of the fabric. Each port has an address, and an adapter
/// goes by that of its first.
class Paths {
public:
    /// The shortest ones that work, of which no two share a port. It holds until the next event.
    virtual std::span<const Path> between(wire::Address adapter, wire::Address peer) = 0;
    virtual wire::Address adapter_of(wire::Address port) const = 0;

protected:
    ~Paths() = default;
};

}  // namespace hcasim::link
