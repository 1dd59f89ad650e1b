#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/base/time.h"
#include "models/wire/headers.h"
#include "rtl_bridge/pins/bits.h"

namespace hcasim::rtl {

/// What a block may ask while it works on a command, and the answer.
struct Question {
    Packed ask;
    Bits answer;
};

/// What the model made of a command.
struct Expectation {
    /// In order. The requester's are not prescribed.
    std::vector<Question> asks;
    Packed result;
    /// Where `next_deadline` may lie afterwards.
    Time earliest_deadline;
    Time latest_deadline = Time::never();

    void set_deadline(Time exactly) {
        earliest_deadline = exactly;
        latest_deadline = exactly;
    }
};

/// The payload of the TLM socket between a Channel and its Transactor: one command and its result.
struct Exchange {
    Time stamp;
    std::vector<Packed> beats;
    std::function<Bits(const Bits& ask)> answer;
    /// The initiator needs the result before it can go on.
    bool awaited = false;

    Bits result;
    /// Empty if the block had already taken a later command.
    std::optional<Time> next_deadline;

    // For the checker, and for messages.
    std::optional<std::uint32_t> qp;
    std::optional<wire::TransportHeader> packet;
    Expectation expected;
    std::size_t asked = 0;
};

}  // namespace hcasim::rtl
