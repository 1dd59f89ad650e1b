#pragma once

#include "models/transport/requester.h"
#include "rtl_bridge/pins/codec.h"

namespace hcasim::rtl {

// The requester block's ports. rtl_bridge/rtl/requester/hca_requester_pkg.sv describes these types.

struct RequesterCommand {
    enum class Op : std::uint8_t {
        open,
        configure,
        flush,
        post,
        transmit,
        response,
        complete,
        expire,
    };

    Op op = Op::open;
    std::uint16_t slot = 0;
    std::uint32_t tail = 0;
    Time lateness;
    transport::Attributes attributes;
    bool draining = false;
    wire::Psn first_psn;
    std::uint32_t first_index = 0;
    wire::TransportHeader packet;

    void fields(Codec& codec);
};

struct RequesterAsk {
    std::uint16_t slot = 0;
    std::uint32_t index = 0;

    void fields(Codec& codec);
};

struct RequesterAnswer {
    transport::WorkRequest request;

    void fields(Codec& codec);
};

struct RequesterResult {
    struct State {
        std::uint16_t slot = 0;
        bool can_send = false;
        bool can_complete = false;
        transport::RequesterState requester;
    };

    std::optional<transport::Transmission> packet;
    std::optional<transport::RequesterActions> actions;
    std::optional<transport::SendCompletion> completion;
    std::optional<State> state;

    /// The timer action of `packet` or of `actions`, whichever is set.
    transport::TimerAction timer() const;
    void fields(Codec& codec);
};

}  // namespace hcasim::rtl
