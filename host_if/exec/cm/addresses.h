// IP addresses, as the connection manager takes them.
#pragma once

#include <optional>
#include <span>

#include "host_if/exec/common/adapter.h"
#include "host_if/exec/common/calls.h"

namespace hcasim::host::programs {

/// Its 4 or 16 bytes.
std::span<std::uint8_t> bytes_in(IpAddress& address);
std::uint16_t port_in(const IpAddress& address);
void set_port(IpAddress& address, std::uint16_t port);

IpAddress ip_address_of(std::uint32_t host, sa_family_t family);
std::optional<std::uint32_t> host_with(const Adapter& adapter, IpAddress address);
bool is_wildcard(IpAddress address);
/// The hosts share the real machine's addresses, as they do for TCP.
bool is_of_this_machine(IpAddress address);

}  // namespace hcasim::host::programs
