#include "rtl_bridge/pins/responder_pins.h"

#include "rtl_bridge/pins/transport_pins.h"

namespace hcasim::rtl {
namespace {

constexpr auto kResponderOps = std::to_array<std::string_view>(
    {"OPEN", "CONFIGURE", "REQUEST", "ATOMIC_DONE", "RESPOND", "SHUT_DOWN"});
constexpr auto kAskKinds =
    std::to_array<std::string_view>({"ASK_RECEIVE", "ASK_KEY", "ASK_INVALIDATE"});
constexpr auto kOfferStates =
    std::to_array<std::string_view>({"RECEIVE_NONE", "RECEIVE_FETCHING", "RECEIVE_READY"});
constexpr auto kVerdicts = std::to_array<std::string_view>(
    {"EXECUTED", "WAIT_FOR_RECEIVE", "", "", "DUPLICATE", "OUT_OF_SEQUENCE", "DISCARDED",
     "RECEIVER_NOT_READY", "BAD_PKEY", "", "BAD_OPCODE", "BAD_LENGTH", "RECEIVE_OVERFLOW",
     "MISALIGNED_ATOMIC", "TOO_MANY_READS", "ACCESS_VIOLATION", "BAD_RECEIVE"});
constexpr auto kAsyncErrors = std::to_array<std::string_view>(
    {"ASYNC_NONE", "ASYNC_INVALID_REQUEST", "ASYNC_ACCESS_VIOLATION"});

void responder_action_fields(Codec& codec, transport::ResponderActions& actions) {
    codec.field("verdict", actions.verdict, 5, {kVerdicts});
    codec.optional("place", actions.place, [&](transport::Placement& place) {
        codec.field("in_receive", place.in_receive);
        codec.field("rkey", place.rkey, 32, kHex);
        codec.field("address", place.address, 64, kHex);
    });
    codec.optional("complete", actions.complete, [&](transport::ReceiveCompletion& complete) {
        status_field(codec, "status", complete.status);
        codec.field("length", complete.length, 32);
    });
    codec.field("execute_atomic", actions.execute_atomic);
    codec.field("error", actions.error, 2, {kAsyncErrors});
}

}  // namespace

void ResponderCommand::fields(Codec& codec) {
    codec.field("op", op, 3, {kResponderOps});
    codec.field("slot", slot, 16);
    codec.group("attributes", op == Op::open || op == Op::configure, [&] {
        path_fields(codec, attributes);
        codec.input("access", attributes.access & 0xFU, 4);
        codec.input("min_rnr_timer", attributes.min_rnr_timer, 5);
        codec.input("max_dest_rd_atomic", attributes.max_dest_rd_atomic, 5);
    });
    codec.group("start", op == Op::open, [&] {
        codec.field("psn", first_psn);
        codec.field("msn", first_msn, 24);
    });
    codec.group("packet", op == Op::request, [&] { request_fields(codec, packet); });
    codec.field("original_value", original_value, 64, kHex);
    codec.optional("unclaimed", unclaimed,
                   [&](std::uint32_t& count) { codec.field("count", count, 32); });
}

ResponderAnswer ResponderAsk::put_to(transport::ResponderResources& resources) const {
    if (kind == Kind::receive) {
        return {resources.next_receive()};
    }
    const auto right = static_cast<transport::Access>(access);
    return {.permitted = kind == Kind::key ? resources.permits(right, rkey, address, length)
                                           : resources.invalidate(rkey)};
}

void ResponderAsk::fields(Codec& codec) {
    codec.field("kind", kind, 2, {kAskKinds});
    codec.field("access", access, 4);
    codec.field("rkey", rkey, 32, kHex);
    codec.field("address", address, 64, kHex);
    codec.field("length", length, 32);
}

void ResponderAnswer::fields(Codec& codec) {
    codec.field("receive", offer.state, 2, {kOfferStates});
    codec.field("capacity", offer.capacity, 32);
    status_field(codec, "error", offer.error);
    codec.field("permitted", permitted);
}

void ResponderResult::fields(Codec& codec) {
    codec.field("claims_receive", claims_receive);
    codec.optional("actions", actions, [&](transport::ResponderActions& taken) {
        responder_action_fields(codec, taken);
    });
    codec.optional("response", response, [&](transport::Response& made) {
        codec.group("header", true, [&] { response_fields(codec, made.header); });
        codec.field("address", made.address, 64, kHex);
        codec.field("rkey", made.rkey, 32, kHex);
        codec.field("resent", made.resent);
    });
    codec.group("state", true, [&] {
        codec.field("can_respond", state.can_respond);
        codec.field("only_acknowledges", state.only_acknowledges);
        codec.field("failed", state.failed);
        codec.field("expected_psn", state.expected_psn);
        codec.field("msn", state.msn, 24);
    });
}

}  // namespace hcasim::rtl
