#pragma once

#include <cstdint>

#include "models/base/time.h"
#include "models/transport/selective/psn_window.h"
#include "models/wire/headers.h"

namespace hcasim::transport {

using wire::Service;

/// Rights of a QP or a memory region, with the values of ibv_access_flags.
enum Access : std::uint8_t {
    kLocalWrite = 1,
    kRemoteWrite = 2,
    kRemoteRead = 4,
    kRemoteAtomic = 8,
};

constexpr std::uint8_t kUnlimitedRnrRetries = 7;
constexpr std::uint8_t kMaxReadsAndAtomics = 16;

enum class Recovery : std::uint8_t { go_back_n, selective };

/// The attributes of a QP that its requester and its responder use.
struct Attributes {
    Service service = Service::rc;
    std::uint32_t qp = 0;
    std::uint32_t dest_qp = 0;
    std::uint32_t mtu = 4096;
    std::uint32_t qkey = 0;
    std::uint16_t pkey = wire::kDefaultPkey;
    std::uint8_t access = kRemoteWrite | kRemoteRead | kRemoteAtomic;
    /// The exponent of ack_timeout(), for whoever keeps the QP's timer.
    std::uint8_t timeout = 14;
    std::uint8_t retry_count = 7;
    std::uint8_t rnr_retry = kUnlimitedRnrRetries;
    std::uint8_t min_rnr_timer = 12;
    /// Reads and atomics that the requester may have outstanding.
    std::uint8_t max_rd_atomic = kMaxReadsAndAtomics;
    /// Reads and atomics that the responder can hold.
    std::uint8_t max_dest_rd_atomic = kMaxReadsAndAtomics;
    /// Within a message, one packet in this many asks for an ACK.
    std::uint32_t ack_interval = 16;
    /// Unacknowledged PSNs at which the requester stops.
    std::uint32_t window = Psn::kHalf;

    /// How lost packets are recovered. Both ends of a connection must agree on it.
    Recovery recovery = Recovery::go_back_n;
    /// Selective recovery: how many later packets may overtake one before it counts as lost.
    std::uint32_t reorder_tolerance = 2;
    /// Selective recovery: the most PSNs that either side keeps track of. A power of two.
    std::uint32_t selective_window = kLeastSelectiveWindow;
    /// For Ultra Ethernet: the first timeout resends only what no selective ACK has covered.
    bool trusts_sacks = false;

    bool selective() const { return recovery == Recovery::selective && service == Service::rc; }
    bool operator==(const Attributes&) const = default;
};

/// The local ACK timeout, 4.096 µs × 2^exponent. An exponent of 0 means that there is no timeout.
constexpr Time ack_timeout(std::uint32_t exponent) {
    return exponent == 0 ? Time::never() : Time::ns(std::int64_t{4096} << exponent);
}

/// How long after ack_timeout() a timer expires, if it is late by `share` of that timeout.
constexpr Time ack_lateness(std::uint32_t exponent, double share) {
    const auto nominal = static_cast<double>(ack_timeout(exponent).in_ps());
    return Time::ps(exponent == 0 ? 0 : static_cast<std::int64_t>(nominal * share));
}

}  // namespace hcasim::transport
