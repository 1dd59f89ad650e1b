// Hosts' addresses are the simulation's own, and may be someone else's on the real network. So for
// the system, an address on loopback stands in for each.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <optional>

#include "host_if/exec/common/calls.h"

namespace hcasim::host::preload {

using programs::IpAddress;

/// An address of 10.0.0.0/24 or of fd00::/120. There may be no such host.
struct HostAddress {
    /// The last byte, which is one more than the host's number.
    std::uint8_t last = 0;
    bool is_ipv6 = false;
};

/// Nothing unless it is of an IP family.
std::optional<IpAddress> read_address(const sockaddr* address, socklen_t length);
socklen_t length_of(const IpAddress& address);

std::optional<HostAddress> host_named_by(const IpAddress& address);
std::optional<HostAddress> host_stood_in_by(const IpAddress& address);

// Each keeps the family and the port.
void name_host(IpAddress& address, HostAddress host);
void name_stand_in(IpAddress& address, HostAddress host);

in_addr stand_in_for(HostAddress host);

}  // namespace hcasim::host::preload
