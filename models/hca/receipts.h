// What an outgoing packet's receipt says. Its note has the QP's number and epoch, and its flags
// have what to do when the packet has left, and its outlet.
#pragma once

#include "models/wire/packet.h"

namespace hcasim::hca {

enum class Departure : std::uint8_t {
    plain,
    /// It went straight to the port, and holds no transmit buffer.
    bypass,
    response,
    completes_message,
};

/// An outlet is a way out of the adapter, with its own transmit buffer and its own line of QPs. The
/// first is all the ports together, and an adapter with several has one more for each. If functions
/// are kept apart, each has such a set.
constexpr std::uint8_t kAllPorts = 0;
constexpr std::uint32_t kMostOutlets = 64;

constexpr std::uint8_t outlet_of(std::size_t port) {
    return static_cast<std::uint8_t>(port + 1);
}

constexpr std::uint32_t outlets_of_a_line(std::uint32_t ports) {
    return ports == 1 ? 1 : ports + 1;
}

constexpr std::uint8_t receipt_flags(Departure departure, std::uint8_t outlet) {
    return static_cast<std::uint8_t>(static_cast<unsigned>(departure) * kMostOutlets + outlet);
}

constexpr Departure departure_in(wire::Receipt receipt) {
    return static_cast<Departure>(receipt.flags / kMostOutlets);
}

constexpr std::uint8_t outlet_in(wire::Receipt receipt) {
    return receipt.flags % kMostOutlets;
}

}  // namespace hcasim::hca
