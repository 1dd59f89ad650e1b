#include "rtl_bridge/pins/link_pins.h"

namespace hcasim::rtl {
namespace {

constexpr auto kLinkOps = std::to_array<std::string_view>(
    {"START", "ARBITRATE", "RECEIVE", "RELEASE", "CONTROL", "ADVERTISE", "EXPIRE"});
constexpr auto kFlowKinds = std::to_array<std::string_view>({"CREDITS", "PFC", "NO_FLOW_CONTROL"});

}  // namespace

void LinkCommand::fields(Codec& codec) {
    codec.field("op", op, 3, {kLinkOps});
    codec.when(op == Op::receive || op == Op::release || op == Op::control, [&] {
        codec.field("lane", lane, 4);
        codec.field("value", value, 16);
    });
    for (unsigned index = link::kMostVirtualLanes; index-- > 0;) {
        codec.element("heads", index, link::blocks_of(heads[index]), 8);
    }
    codec.group("settings", op == Op::start, [&] {
        codec.field("kind", settings.kind, 2, {kFlowKinds});
        codec.field("xon", settings.thresholds.xon, 32);
        codec.field("xoff", settings.thresholds.xoff, 32);
        codec.field("limit", settings.thresholds.limit, 32);
        codec.input("quantum", settings.rate.scaled_byte_time() * link::kQuantumBytes, 48);
    });
}

void LinkResult::fields(Codec& codec) {
    codec.optional("grant", grant, [&](std::uint8_t& lane) { codec.field("lane", lane, 4); });
    codec.field("dropped", dropped);
    codec.optional("frame", frame, [&](link::ControlFrame& made) {
        codec.field("lane", made.lane, 4);
        codec.field("value", made.value, 16);
    });
    codec.field("news", news, link::kMostVirtualLanes, kHex);
}

}  // namespace hcasim::rtl
