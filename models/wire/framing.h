#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "models/wire/headers.h"
#include "models/wire/pds.h"

namespace hcasim::wire {

/// What carries the transport headers.
enum class Network : std::uint8_t { infiniband, roce_v2, roce_v1, uet };

constexpr std::uint32_t kLrhBytes = 8;
constexpr std::uint32_t kIcrcBytes = 4;
constexpr std::uint32_t kVcrcBytes = 2;
constexpr std::uint32_t kEthernetHeaderBytes = 14;
constexpr std::uint32_t kVlanTagBytes = 4;
constexpr std::uint32_t kIpv4Bytes = 20;
constexpr std::uint32_t kUdpBytes = 8;
constexpr std::uint32_t kFcsBytes = 4;
constexpr std::uint32_t kMinEthernetFrameBytes = 64;
/// The preamble, start delimiter and inter-frame gap.
constexpr std::uint32_t kEthernetGapBytes = 20;
constexpr std::uint32_t kFlowControlPacketBytes = 6;

/// The headers around the transport's, which are the same for every packet of a run.
struct Framing {
    Network network = Network::infiniband;
    /// Whether the IP header, if the network has one, is IPv6.
    bool ipv6 = false;
    /// Ethernet only: the ID in an 802.1Q tag, if there is one.
    std::optional<std::uint32_t> vlan;
    /// InfiniBand only: whether packets have a GRH.
    bool grh = false;
    /// Room in each packet for what switches report to HPCC.
    std::uint32_t telemetry_bytes = 0;
    /// Ultra Ethernet only: requests say how much credit they want.
    bool asks_for_credit = false;

    constexpr bool is_ethernet() const { return network != Network::infiniband; }
    constexpr bool is_uet() const { return network == Network::uet; }
    constexpr bool has_ip() const { return network == Network::roce_v2 || is_uet(); }

    /// Bytes ahead of those that the ICRC covers.
    constexpr std::uint32_t ethernet_bytes() const {
        return is_ethernet() ? kEthernetHeaderBytes + (vlan ? kVlanTagBytes : 0) : 0;
    }

    /// Bytes ahead of the BTH.
    constexpr std::uint32_t lead_bytes() const {
        if (network == Network::infiniband) {
            return kLrhBytes + (grh ? kGrhBytes : 0);
        }
        // An IPv6 header and a GRH have the same layout.
        const std::uint32_t ethernet = ethernet_bytes();
        return network == Network::roce_v1 ? ethernet + kGrhBytes
                                           : ethernet + (ipv6 ? kGrhBytes : kIpv4Bytes) + kUdpBytes;
    }

    constexpr std::uint32_t end_of_icrc(Opcode opcode, std::uint32_t payload_length) const {
        if (is_uet()) [[unlikely]] {
            return lead_bytes() + uet_header_bytes(opcode, asks_for_credit) + payload_length +
                   kIcrcBytes;
        }
        const std::uint32_t padded = (payload_length + 3) & ~3U;
        return lead_bytes() + info(opcode).header_bytes + padded + kIcrcBytes;
    }

    /// From the first header through the last CRC: what a buffer holds.
    constexpr std::uint32_t frame_bytes(Opcode opcode, std::uint32_t payload_length) const {
        const std::uint32_t body = end_of_icrc(opcode, payload_length) + telemetry_bytes;
        return is_ethernet() ? std::max(body + kFcsBytes, kMinEthernetFrameBytes)
                             : body + kVcrcBytes;
    }

    // The sizes of Ultra Ethernet's control packets and trimmed requests.
    constexpr std::uint32_t control_frame_bytes() const {
        return lead_bytes() + kPdsControlBytes + kIcrcBytes + kFcsBytes;
    }
    constexpr std::uint32_t trimmed_frame_bytes() const {
        const std::uint32_t pds = asks_for_credit ? kPdsCreditRequestBytes : kPdsRequestBytes;
        return std::max(lead_bytes() + pds + kFcsBytes, kMinEthernetFrameBytes);
    }

    /// The size of a frame whose payload directly follows the IP header, as a TCP segment does.
    constexpr std::uint32_t raw_frame_bytes(std::uint32_t payload_length) const {
        const std::uint32_t headers = ethernet_bytes() + (ipv6 ? kGrhBytes : kIpv4Bytes);
        return std::max(headers + payload_length + kFcsBytes, kMinEthernetFrameBytes);
    }

    /// The bytes of a frame that count against an Ethernet port's MTU.
    constexpr std::uint32_t ip_bytes(std::uint32_t frame) const {
        return frame - ethernet_bytes() - kFcsBytes;
    }

    constexpr std::uint32_t largest_frame(std::uint32_t mtu) const {
        return frame_bytes(Opcode::write_only_immediate, mtu);
    }

    /// Time on the cable that each frame costs beyond its own bytes.
    constexpr std::uint32_t gap_bytes() const { return is_ethernet() ? kEthernetGapBytes : 0; }
};

}  // namespace hcasim::wire
