#pragma once

#include <deque>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// The interval in which a rank's operation, or one message's data, was under way.
struct Span {
    std::uint32_t rank = 0;
    /// The operation's index in the program, or for a message the peer's rank.
    std::uint32_t index = 0;
    Time start;
    Time end;
    std::uint64_t bytes = 0;
    /// That of a message's operation.
    std::uint16_t label = 0;
};

/// The spans that are recorded of one job, for reports and timelines.
struct SpanLog {
    static constexpr std::size_t kMostSpans = 2'000'000;

    bool wants(std::uint32_t rank) const { return rank % rank_step == 0; }

    void add(std::deque<Span>& list, const Span& span) {
        is_cut_short = is_cut_short || list.size() == kMostSpans;
        if (list.size() < kMostSpans) {
            list.push_back(span);
        }
    }

    /// Operations are logged for one rank in this many.
    std::uint32_t rank_step = 1;
    bool wants_messages = false;
    bool is_cut_short = false;
    std::deque<Span> operations;
    std::deque<Span> messages;
};

}  // namespace hcasim::traces
