#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "fabric/topology/lids.h"
#include "models/wire/packet.h"

namespace hcasim::fabric {

/// A field of a management datagram. `bit` counts from the most significant bit of the first byte.
struct SmpField {
    unsigned bit;
    unsigned width;

    /// A field of the attribute's data, which starts at byte 64 of the SMP.
    static constexpr SmpField of_data(unsigned byte, unsigned width, unsigned bit = 0) {
        return {8 * (64 + byte) + bit, width};
    }

    /// Element `index` of an array that starts with this field.
    constexpr SmpField at(unsigned index) const { return {bit + index * width, width}; }
};

/// A subnet management packet's 256 bytes, as they are on the wire.
class Smp {
public:
    enum class Method : std::uint8_t { get = 0x01, set = 0x02, trap = 0x05, response = 0x81 };

    enum class Attribute : std::uint16_t {
        event = 0x02,
        node_info = 0x11,
        switch_info = 0x12,
        port_info = 0x15,
        pkey_table = 0x16,
        sl_to_vl_table = 0x17,
        vl_arbitration_table = 0x18,
        linear_forwarding_table = 0x19,
    };

    static constexpr SmpField kMethod{24, 8};
    static constexpr SmpField kReturning{32, 1};
    static constexpr SmpField kHopPointer{48, 8};
    static constexpr SmpField kHopCount{56, 8};
    static constexpr SmpField kTransaction{64, 64};
    static constexpr SmpField kModifier{160, 32};
    static constexpr SmpField kInitialPath{8 * 128, 8};
    static constexpr SmpField kReturnPath{8 * 192, 8};

    /// A directed-route SMP. `path` has the port by which it leaves each node, numbered from 1.
    static Smp directed(Method method, Attribute attribute, std::uint32_t modifier,
                        std::span<const std::uint8_t> path);
    /// Trap 128, which says that a port of the switch has changed state. It is routed by LID.
    static Smp link_state_trap(std::uint32_t lid);
    static Smp in(const wire::Packet& packet);

    /// Makes `packet` carry this SMP from QP0 to QP0 on VL15, with the permissive LID at both ends.
    void put_into(wire::Packet& packet) const;

    Method method() const { return static_cast<Method>(get(kMethod)); }
    Attribute attribute() const;

    std::uint64_t get(SmpField field) const;
    std::uint32_t get32(SmpField field) const { return static_cast<std::uint32_t>(get(field)); }
    Smp& set(SmpField field, std::uint64_t value);

private:
    static Smp with_header(std::uint8_t management_class, Method method, Attribute attribute);

    std::array<std::uint8_t, 256> m_bytes{};
};

// The fields of each attribute that are used here.

namespace node_info {
constexpr SmpField kVersions = SmpField::of_data(0, 16);
constexpr SmpField kNodeType = SmpField::of_data(2, 8);
constexpr SmpField kNumPorts = SmpField::of_data(3, 8);
constexpr SmpField kNodeGuid = SmpField::of_data(12, 64);
constexpr SmpField kPortGuid = SmpField::of_data(20, 64);
constexpr SmpField kLocalPortNum = SmpField::of_data(36, 8);
}  // namespace node_info

namespace switch_info {
constexpr SmpField kLinearFdbTop = SmpField::of_data(6, 16);
/// The subnet manager clears PortStateChange by writing a one.
constexpr SmpField kPortStateChange = SmpField::of_data(11, 1, 5);
}  // namespace switch_info

namespace port_info {
constexpr SmpField kLid = SmpField::of_data(16, 16);
constexpr SmpField kMasterSmLid = SmpField::of_data(18, 16);
/// In a Set, a PortState of 0 means no change.
constexpr SmpField kPortState = SmpField::of_data(32, 4, 4);
constexpr SmpField kVlHighLimit = SmpField::of_data(38, 8);
constexpr unsigned kArmed = 3;
}  // namespace port_info

// A table's attribute modifier is the block's number, or for VL arbitration, block << 16 | port.
namespace tables {
constexpr unsigned kPkeysInBlock = 32;
constexpr SmpField kPkey = SmpField::of_data(0, 16);
constexpr SmpField kVl = SmpField::of_data(0, 4);
/// The modifier for the SL-to-VL tables of all pairs of a switch's ports at once.
constexpr std::uint32_t kAllPorts = 0x30000;
constexpr unsigned kWeightsInBlock = 32;
/// An entry of the VL arbitration table: the VL in the high byte, and the weight in the low.
constexpr SmpField kVlWeight = SmpField::of_data(0, 16);
constexpr unsigned kFirstLowBlock = 1;
constexpr unsigned kFirstHighBlock = 3;
constexpr unsigned kLidsInBlock = 64;
constexpr SmpField kPort = SmpField::of_data(0, 8);
constexpr unsigned kNoRoute = 255;
}  // namespace tables

}  // namespace hcasim::fabric
