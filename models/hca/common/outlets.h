// An outlet is a way out of the adapter, with its own transmit buffer and its own line of QPs. The
// first is all the ports together. An adapter with several ports has one more for each.
#pragma once

#include "models/wire/packet.h"

namespace hcasim::hca {

constexpr std::uint8_t kAllPorts = 0;

constexpr std::uint8_t outlet_of(std::size_t port) {
    return static_cast<std::uint8_t>(port + 1);
}

/// An outgoing packet's receipt has its outlet in the upper half of its flags.
constexpr unsigned kOutletShift = 4;

constexpr std::uint8_t outlet_in(wire::Receipt receipt) {
    return receipt.flags >> kOutletShift;
}

}  // namespace hcasim::hca
