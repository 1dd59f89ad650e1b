#pragma once

#include "models/transport/responder.h"
#include "rtl_bridge/pins/codec.h"

namespace hcasim::rtl {

// The responder block's ports. rtl_bridge/rtl/responder/hca_responder_pkg.sv describes these types.

struct ResponderCommand {
    enum class Op : std::uint8_t { open, configure, request, atomic_done, respond, shut_down };

    Op op = Op::open;
    std::uint16_t slot = 0;
    transport::Attributes attributes;
    wire::Psn first_psn;
    std::uint32_t first_msn = 0;
    wire::TransportHeader packet;
    std::uint64_t original_value = 0;
    std::optional<std::uint32_t> unclaimed;

    void fields(Codec& codec);
};

struct ResponderAnswer {
    transport::ReceiveOffer offer;
    bool permitted = false;

    void fields(Codec& codec);
};

struct ResponderAsk {
    enum class Kind : std::uint8_t { receive, key, invalidate };

    Kind kind = Kind::receive;
    std::uint8_t access = 0;
    std::uint32_t rkey = 0;
    std::uint64_t address = 0;
    std::uint32_t length = 0;

    ResponderAnswer put_to(transport::ResponderResources& resources) const;
    void fields(Codec& codec);
};

struct ResponderResult {
    bool claims_receive = false;
    std::optional<transport::ResponderActions> actions;
    std::optional<transport::Response> response;
    transport::ResponderState state;

    void fields(Codec& codec);
};

}  // namespace hcasim::rtl
