// The communication manager's datagrams, from chapter 12 of the InfiniBand specification, and the
// header that its annex on IP addressing puts in their private data.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace hcasim::host::programs::mad {

/// A field's position and width in bits, counted from the start of the datagram.
struct Field {
    std::uint32_t offset;
    std::uint32_t width;
};

/// A field of the message, which follows the common header.
constexpr Field at(std::uint32_t byte, std::uint32_t width, std::uint32_t bit = 0) {
    return {8 * (24 + byte) + bit, width};
}

constexpr Field to_end_from(std::uint32_t byte) {
    return at(byte, 8 * (232 - byte));
}

enum class Kind : std::uint16_t {
    req = 0x10,
    rej = 0x12,
    rep = 0x13,
    rtu = 0x14,
    dreq = 0x15,
    drep = 0x16,
    sidr_req = 0x17,
    sidr_rep = 0x18,
};

constexpr Field kTransaction{64, 64};
constexpr Field kLocalId = at(0, 32);
constexpr Field kRemoteId = at(4, 32);

namespace req {
constexpr Field kService = at(8, 64);
constexpr Field kGuid = at(16, 64);
constexpr Field kQp = at(32, 24);
constexpr Field kResponderResources = at(35, 8);
constexpr Field kInitiatorDepth = at(39, 8);
constexpr Field kRemoteCmTimeout = at(43, 5);
constexpr Field kFlowControl = at(43, 1, 7);
constexpr Field kPsn = at(44, 24);
constexpr Field kLocalCmTimeout = at(47, 5);
constexpr Field kRetryCount = at(47, 3, 5);
constexpr Field kPkey = at(48, 16);
constexpr Field kMtu = at(50, 4);
constexpr Field kRnrRetryCount = at(50, 3, 5);
constexpr Field kCmRetries = at(51, 4);
constexpr Field kSrq = at(51, 1, 4);
constexpr Field kLocalLid = at(52, 16);
constexpr Field kRemoteLid = at(54, 16);
constexpr Field kLocalGid = at(56, 128);
constexpr Field kRemoteGid = at(72, 128);
constexpr Field kTrafficClass = at(92, 8);
constexpr Field kHopLimit = at(93, 8);
constexpr Field kSubnetLocal = at(94, 1, 4);
constexpr Field kAckTimeout = at(95, 5);
constexpr Field kPrivateData = to_end_from(140);
}  // namespace req

namespace rep {
constexpr Field kQp = at(12, 24);
constexpr Field kPsn = at(20, 24);
constexpr Field kResponderResources = at(24, 8);
constexpr Field kInitiatorDepth = at(25, 8);
constexpr Field kFlowControl = at(26, 1, 7);
constexpr Field kRnrRetryCount = at(27, 3);
constexpr Field kSrq = at(27, 1, 3);
constexpr Field kGuid = at(28, 64);
constexpr Field kPrivateData = to_end_from(36);
}  // namespace rep

namespace rej {
constexpr Field kMessage = at(8, 2);
constexpr Field kReason = at(10, 16);
constexpr Field kPrivateData = to_end_from(84);

constexpr std::uint16_t kInvalidId = 6;
constexpr std::uint16_t kInvalidService = 8;
constexpr std::uint16_t kByConsumer = 28;
}  // namespace rej

namespace dreq {
constexpr Field kRemoteQp = at(8, 24);
}

namespace sidr_req {
constexpr Field kPkey = at(4, 16);
constexpr Field kService = at(8, 64);
constexpr Field kPrivateData = to_end_from(16);
}  // namespace sidr_req

namespace sidr_rep {
constexpr Field kStatus = at(4, 8);
constexpr Field kQp = at(8, 24);
constexpr Field kService = at(12, 64);
constexpr Field kQkey = at(20, 32);
constexpr Field kPrivateData = to_end_from(96);

constexpr std::uint8_t kUnsupported = 1;
constexpr std::uint8_t kRejected = 2;
}  // namespace sidr_rep

/// The fields of the IP addressing header in a request's private data. An IPv4 address takes the
/// last quarter of its field.
struct IpHeader {
    explicit constexpr IpHeader(Field data)
        : version{data.offset + 8, 4},
          port{data.offset + 16, 16},
          source{data.offset + 32, 128},
          destination{data.offset + 160, 128},
          rest{data.offset + 288, data.width - 288} {}

    Field version;
    Field port;
    Field source;
    Field destination;
    Field rest;
};

/// The 256 bytes of a management datagram (MAD).
class Mad {
public:
    Mad() = default;
    Mad(Kind kind, std::uint64_t transaction);

    /// Whether the datagram has the communication manager's class and version.
    bool is_known() const;
    Kind kind() const;

    template <class Value = std::uint32_t>
    Value get(Field field) const {
        return static_cast<Value>(read(field));
    }

    void set(Field field, std::uint64_t value);

    std::span<std::uint8_t> bytes(Field field) {
        return std::span(m_bytes).subspan(field.offset / 8, field.width / 8);
    }

    std::span<const std::uint8_t> bytes(Field field) const {
        return std::span(m_bytes).subspan(field.offset / 8, field.width / 8);
    }

private:
    std::uint64_t read(Field field) const;

    std::array<std::uint8_t, 256> m_bytes{};
};

}  // namespace hcasim::host::programs::mad
