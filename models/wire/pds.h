// Ultra Ethernet's packet delivery sublayer (PDS), and the sizes of its headers and of those of the
// semantic sublayer (SES). The layouts are those of the consortium's reference provider.
#pragma once

#include "models/wire/opcode.h"

namespace hcasim::wire {

constexpr std::uint16_t kUetPort = 4793;
constexpr std::uint32_t kPdsRequestBytes = 12;
/// A request's PDS header with a credit target, for receiver credits.
constexpr std::uint32_t kPdsCreditRequestBytes = 16;
constexpr std::uint32_t kPdsUnreliableBytes = 4;
/// An ACK's PDS header, with congestion state and the selective bitmap.
constexpr std::uint32_t kPdsAckBytes = 32;
/// A NACK, or a control packet such as a credit.
constexpr std::uint32_t kPdsControlBytes = 16;
constexpr std::uint32_t kSesRequestBytes = 44;
constexpr std::uint32_t kSesResponseBytes = 12;
constexpr std::uint32_t kSesDataResponseBytes = 20;
constexpr std::uint32_t kCreditUnitBytes = 256;
constexpr std::uint32_t kCreditMask = 0xFFFFFF;

/// What the PDS header says beyond a TransportHeader. A NACK and a credit have an ACK's opcode.
struct Pds {
    bool is_control() const { return nack || grants; }
    bool operator==(const Pds&) const = default;

    /// Cumulative credit: what the sender wants in a request, and what is granted in a reply.
    std::uint32_t credit : 24 = 0;
    /// The request's sender has not yet heard from the other end.
    bool syn : 1 = false;
    bool retransmit : 1 = false;
    bool ordered : 1 = false;
    /// A switch has cut this request down to its headers.
    bool trimmed : 1 = false;
    /// The switch next to the receiver trimmed the request, so no other path would have helped.
    bool last_hop : 1 = false;
    /// The request that this answers had an ECN mark.
    bool marked : 1 = false;
    bool nack : 1 = false;
    bool grants : 1 = false;
};

/// The length of a packet's PDS and SES headers, with an atomic's operands.
constexpr std::uint32_t uet_header_bytes(Opcode opcode, bool asks_for_credit) {
    constexpr std::uint32_t kAtomicHeaderBytes = 4;
    const OpcodeInfo& known = info(opcode);
    const std::uint32_t request = asks_for_credit ? kPdsCreditRequestBytes : kPdsRequestBytes;
    switch (known.kind) {
    case PacketKind::acknowledge:
        return kPdsAckBytes + kSesResponseBytes;
    case PacketKind::atomic_acknowledge:
        return kPdsAckBytes + kSesDataResponseBytes + 8;
    case PacketKind::read_response:
        return kPdsRequestBytes + kSesDataResponseBytes;
    case PacketKind::atomic:
        return request + kSesRequestBytes + kAtomicHeaderBytes +
               (opcode == Opcode::fetch_add ? 8 : 32);
    default:
        return (known.service == Service::rc ? request : kPdsUnreliableBytes) + kSesRequestBytes;
    }
}

}  // namespace hcasim::wire
