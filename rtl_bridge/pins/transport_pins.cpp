#include "rtl_bridge/pins/transport_pins.h"

#include <bit>

namespace hcasim::rtl {
namespace {

std::string opcode_name(std::uint64_t value) {
    return wire::to_string(static_cast<wire::Opcode>(value));
}

constexpr Style kOpcode{{}, opcode_name};

constexpr auto kStatusNames = std::to_array<std::string_view>(
    {"SUCCESS", "LOCAL_LENGTH_ERROR", "LOCAL_QP_OPERATION_ERROR", "", "LOCAL_PROTECTION_ERROR",
     "FLUSHED", "", "BAD_RESPONSE", "LOCAL_ACCESS_ERROR", "REMOTE_INVALID_REQUEST",
     "REMOTE_ACCESS_ERROR", "REMOTE_OPERATION_ERROR", "RETRY_EXCEEDED", "RNR_RETRY_EXCEEDED"});

void common_fields(Codec& codec, wire::TransportHeader& header) {
    codec.field("pkey", header.pkey, 16, kHex);
    codec.field("dest_qp", header.dest_qp, 24);
    codec.field("psn", header.psn);
    codec.field("payload_length", header.payload_length, 16);
}

}  // namespace

void request_fields(Codec& codec, wire::TransportHeader& header) {
    codec.field("opcode", header.opcode, 8, kOpcode);
    codec.field("solicited", header.solicited);
    codec.field("ack_request", header.ack_request);
    common_fields(codec, header);
    codec.field("immediate", header.immediate, 32, kHex);
    codec.field("rkey", header.rkey, 32, kHex);
    codec.field("address", header.address, 64, kHex);
    codec.field("dma_length", header.dma_length, 32);
    codec.field("swap_or_add", header.swap_or_add, 64, kHex);
    codec.field("compare", header.compare, 64, kHex);
}

void response_fields(Codec& codec, wire::TransportHeader& header) {
    codec.field("opcode", header.opcode, 8, kOpcode);
    common_fields(codec, header);
    codec.field("syndrome", header.syndrome);
    codec.field("msn", header.msn, 24);
    codec.field("original_value", header.original_value, 64, kHex);
}

void status_field(Codec& codec, std::string_view name, transport::Status& status) {
    codec.field(name, status, 4, {kStatusNames});
}

void path_fields(Codec& codec, const transport::Attributes& attributes) {
    codec.input("dest_qp", attributes.dest_qp, 24);
    codec.input("pkey", attributes.pkey, 16, kHex);
    codec.input("log_mtu", std::countr_zero(attributes.mtu), 4);
}

}  // namespace hcasim::rtl
