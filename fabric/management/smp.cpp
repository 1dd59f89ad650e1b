#include "fabric/management/smp.h"

#include <cstring>

#include "models/link/lanes.h"
#include "models/wire/framing.h"

namespace hcasim::fabric {
namespace {

constexpr std::uint8_t kLidRoutedClass = 0x01;
constexpr std::uint8_t kDirectedRouteClass = 0x81;
constexpr std::uint32_t kPermissiveLid = 0xFFFF;
constexpr SmpField kAttribute{128, 16};

}  // namespace

Smp Smp::with_header(std::uint8_t management_class, Method method, Attribute attribute) {
    Smp smp;
    // The base version, the class, and the class's version.
    smp.m_bytes = {1, management_class, 1, static_cast<std::uint8_t>(method)};
    return smp.set(kAttribute, static_cast<std::uint16_t>(attribute));
}

Smp Smp::directed(Method method, Attribute attribute, std::uint32_t modifier,
                  std::span<const std::uint8_t> path) {
    constexpr SmpField kDrSlid{8 * 32, 16};
    Smp smp = with_header(kDirectedRouteClass, method, attribute);
    smp.set(kModifier, modifier).set(kHopCount, path.size());
    smp.set(kDrSlid, kPermissiveLid).set(kDrSlid.at(1), kPermissiveLid);
    for (unsigned hop = 0; hop < path.size(); ++hop) {
        smp.set(kInitialPath.at(hop + 1), path[hop]);
    }
    return smp;
}

Smp Smp::link_state_trap(std::uint32_t lid) {
    constexpr std::uint32_t kGenericUrgentFromSwitch = 0x8100'0002;
    constexpr std::uint32_t kTrapNumber = 128;
    return with_header(kLidRoutedClass, Method::trap, Attribute::event)
        .set(SmpField::of_data(0, 32), kGenericUrgentFromSwitch)
        .set(SmpField::of_data(4, 16), kTrapNumber)
        .set(SmpField::of_data(6, 16), lid)
        .set(SmpField::of_data(10, 16), lid);
}

Smp Smp::in(const wire::Packet& packet) {
    Smp smp;
    std::memcpy(smp.m_bytes.data(), packet.payload.data(), smp.m_bytes.size());
    return smp;
}

void Smp::put_into(wire::Packet& packet) const {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(m_bytes));
    // From QP0 to QP0.
    const wire::TransportHeader header{
        .opcode = wire::in_service(wire::Service::ud, wire::Opcode::send_only),
        .payload_length = sizeof m_bytes};
    const auto frame_bytes = static_cast<std::uint16_t>(
        wire::Framing{}.frame_bytes(header.opcode, header.payload_length));
    packet = {.receipt = {0, frame_bytes, link::kManagementLane},
              .source = kPermissiveLid - 1,
              .destination = kPermissiveLid - 1,
              .header = header,
              .payload{bytes.begin(), bytes.end()}};
}

Smp::Attribute Smp::attribute() const {
    return static_cast<Attribute>(get(kAttribute));
}

std::uint64_t Smp::get(SmpField field) const {
    std::uint64_t value = 0;
    for (unsigned bit = field.bit; bit < field.bit + field.width; ++bit) {
        value = value << 1 | (m_bytes[bit / 8] >> (7 - bit % 8) & 1);
    }
    return value;
}

Smp& Smp::set(SmpField field, std::uint64_t value) {
    for (unsigned bit = field.bit + field.width; bit-- > field.bit; value >>= 1) {
        const unsigned mask = 0x80U >> bit % 8;
        m_bytes[bit / 8] =
            static_cast<std::uint8_t>((m_bytes[bit / 8] & ~mask) | ((value & 1) != 0 ? mask : 0));
    }
    return *this;
}

}  // namespace hcasim::fabric
