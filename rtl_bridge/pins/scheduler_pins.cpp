#include "rtl_bridge/pins/scheduler_pins.h"

namespace hcasim::rtl {
namespace {

constexpr auto kSchedulerOps = std::to_array<std::string_view>(
    {"START", "OPEN", "CONFIGURE", "ADD", "TAKE", "CHARGE", "EXPIRE"});
constexpr auto kPolicies = std::to_array<std::string_view>({"ROUND_ROBIN", "WEIGHTED", "PRIORITY"});

}  // namespace

void SchedulerCommand::fields(Codec& codec) {
    codec.field("op", op, 3, {kSchedulerOps});
    codec.field("slot", slot, 16);
    codec.field("policy", policy, 2, {kPolicies});
    codec.group("attributes", op == Op::open || op == Op::configure, [&] {
        codec.field("lane", attributes.lane, 4);
        codec.field("weight", attributes.weight, 8);
        // SystemVerilog reserves the word priority.
        codec.field("urgency", attributes.priority, 8);
        codec.input("byte_time", attributes.rate_limit.value_or(Rate{0}).scaled_byte_time(), 48);
    });
    codec.field("room", room, link::kMostVirtualLanes, kHex);
    codec.field("bytes", bytes, 24);
}

void SchedulerResult::fields(Codec& codec) {
    codec.optional("turn", turn, [&](Turn& given) {
        codec.field("slot", given.slot, 16);
        codec.field("lane", given.lane, 4);
    });
    codec.field("waiting", waiting, link::kMostVirtualLanes, kHex);
}

}  // namespace hcasim::rtl
