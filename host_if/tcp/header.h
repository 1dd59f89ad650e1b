#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "host_if/tcp/ranges.h"

namespace hcasim::host::tcp {

/// The length of a TCP header with the timestamp option.
constexpr std::uint32_t kHeaderBytes = 32;

/// A TCP header. Sequence numbers count from 0, and only their low 32 bits are on the wire.
struct Header {
    /// Both the source port and the destination port.
    std::uint16_t port = 0;
    std::uint64_t sequence = 0;
    std::uint64_t acknowledged = 0;
    bool echoes_congestion = false;
    /// The timestamp option's two values, in microseconds.
    std::uint32_t timestamp = 0;
    std::uint32_t echoed_timestamp = 0;
    /// The SACK block that holds the segment which is being acknowledged.
    std::optional<Block> sack;

    std::uint32_t bytes() const { return kHeaderBytes + (sack ? 12 : 0); }
    bool operator==(const Header&) const = default;
};

/// The header's bytes, without the checksum, which is the adapter's work.
std::vector<std::byte> encode(const Header& header);

std::uint16_t port_of(std::span<const std::byte> segment);
/// Parses a header that encode() wrote. Each sequence number is widened to the value nearest to
/// `incoming` or `outgoing`, which are known offsets in the two streams.
Header decode(std::span<const std::byte> segment, std::uint64_t incoming, std::uint64_t outgoing);

}  // namespace hcasim::host::tcp
