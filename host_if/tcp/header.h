#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "host_if/tcp/ranges.h"

namespace hcasim::host::tcp {

/// With the timestamp option.
constexpr std::uint32_t kHeaderBytes = 32;

/// Places in the two streams count from 0, and only their low 32 bits are on the wire.
struct Header {
    /// Both ends have the same.
    std::uint16_t port = 0;
    std::uint64_t sequence = 0;
    std::uint64_t acknowledged = 0;
    bool echoes_congestion = false;
    /// In microseconds.
    std::uint32_t timestamp = 0;
    std::uint32_t echoed_timestamp = 0;
    /// The run that the segment which is being acknowledged has joined.
    std::optional<Block> sack;

    std::uint32_t bytes() const { return kHeaderBytes + (sack ? 12 : 0); }
    bool operator==(const Header&) const = default;
};

/// Without the checksum, which is the adapter's work.
std::vector<std::byte> encode(const Header& header);

std::uint16_t port_of(std::span<const std::byte> segment);
/// Of a segment that encode() began. Each place is the nearest to one that is known in its stream.
Header decode(std::span<const std::byte> segment, std::uint64_t incoming, std::uint64_t outgoing);

}  // namespace hcasim::host::tcp
