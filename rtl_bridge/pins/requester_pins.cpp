#include "rtl_bridge/pins/requester_pins.h"

#include "rtl_bridge/pins/transport_pins.h"

namespace hcasim::rtl {
namespace {

constexpr auto kRequesterOps = std::to_array<std::string_view>(
    {"OPEN", "CONFIGURE", "FLUSH", "POST", "TRANSMIT", "RESPONSE", "COMPLETE", "EXPIRE"});
constexpr auto kOperations = std::to_array<std::string_view>(
    {"WR_WRITE", "WR_WRITE_WITH_IMM", "WR_SEND", "WR_SEND_WITH_IMM", "WR_READ", "WR_COMPARE_SWAP",
     "WR_FETCH_ADD", "WR_SEND_WITH_INV"});
constexpr auto kTimerActions = std::to_array<std::string_view>(
    {"TIMER_KEEP", "TIMER_STOP", "TIMER_START_ACK_TIMEOUT", "TIMER_START_RNR_DELAY"});
constexpr auto kFindings = std::to_array<std::string_view>(
    {"PROGRESS", "STALE", "", "BAD_PKEY", "SEQUENCE_NAK", "IMPLIED_NAK", "RNR_NAK", "ACK_TIMEOUT",
     "RNR_DELAY_OVER", "FATAL"});

void requester_action_fields(Codec& codec, transport::RequesterActions& actions) {
    codec.field("finding", actions.finding, 4, {kFindings});
    codec.field("timer", actions.timer, 2, {kTimerActions});
    codec.optional("scatter", actions.scatter, [&](transport::RequesterActions::Scatter& scatter) {
        codec.field("request", scatter.request, 32);
        codec.field("offset", scatter.offset, 32);
        codec.field("length", scatter.length, 16);
    });
}

void state_fields(Codec& codec, RequesterResult::State& state) {
    codec.field("slot", state.slot, 16);
    codec.field("can_send", state.can_send);
    codec.field("can_complete", state.can_complete);
    codec.field("failed", state.requester.failed);
    codec.field("drained", state.requester.drained);
    codec.field("unstarted", state.requester.unstarted, 32);
    codec.field("unacknowledged_psn", state.requester.unacknowledged_psn);
    codec.field("next_psn", state.requester.next_psn);
}

}  // namespace

void RequesterCommand::fields(Codec& codec) {
    codec.field("op", op, 3, {kRequesterOps});
    codec.field("slot", slot, 16);
    codec.field("tail", tail, 32);
    codec.when(op == Op::transmit || op == Op::response,
               [&] { codec.input("lateness", lateness.in_ps(), 56); });
    codec.group("attributes", op == Op::open || op == Op::configure, [&] {
        path_fields(codec, attributes);
        codec.input("timeout", attributes.timeout, 5);
        codec.input("retry_count", attributes.retry_count, 3);
        codec.input("rnr_retry", attributes.rnr_retry, 3);
        codec.input("max_rd_atomic", attributes.max_rd_atomic, 5);
        codec.input("ack_interval", attributes.ack_interval, 24);
        codec.input("window", attributes.window, 24);
        codec.field("draining", draining);
    });
    codec.group("start", op == Op::open, [&] {
        codec.field("psn", first_psn);
        codec.field("index", first_index, 32);
    });
    codec.group("packet", op == Op::response, [&] { response_fields(codec, packet); });
}

void RequesterAsk::fields(Codec& codec) {
    codec.field("slot", slot, 16);
    codec.field("index", index, 32);
}

void RequesterAnswer::fields(Codec& codec) {
    codec.field("operation", request.operation, 3, {kOperations});
    codec.field("fence", request.fence);
    codec.field("solicited", request.solicited);
    status_field(codec, "error", request.error);
    codec.field("length", request.length, 32);
    codec.field("remote_address", request.remote_address, 64, kHex);
    codec.field("rkey", request.rkey, 32, kHex);
    codec.field("immediate", request.immediate, 32, kHex);
    codec.field("swap_or_add", request.swap_or_add, 64, kHex);
    codec.field("compare", request.compare, 64, kHex);
}

transport::TimerAction RequesterResult::timer() const {
    if (packet) {
        return packet->timer;
    }
    return actions ? actions->timer : transport::TimerAction::keep;
}

void RequesterResult::fields(Codec& codec) {
    codec.optional("packet", packet, [&](transport::Transmission& made) {
        codec.group("header", true, [&] { request_fields(codec, made.header); });
        codec.field("request", made.request, 32);
        codec.field("offset", made.offset, 32);
        codec.field("resent", made.resent);
        codec.field("timer", made.timer, 2, {kTimerActions});
    });
    codec.optional("actions", actions, [&](transport::RequesterActions& taken) {
        requester_action_fields(codec, taken);
    });
    codec.optional("completion", completion, [&](transport::SendCompletion& done) {
        codec.field("request", done.request, 32);
        status_field(codec, "status", done.status);
    });
    codec.optional("state", state, [&](State& after) { state_fields(codec, after); });
}

}  // namespace hcasim::rtl
