#pragma once

#include <deque>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// When a rank's operation was under way, or one message's data.
struct Span {
    std::uint32_t rank = 0;
    /// The operation, or for a message its peer.
    std::uint32_t index = 0;
    Time start;
    Time end;
    std::uint64_t bytes = 0;
};

/// A job's spans, as far as someone wants them.
struct SpanLog {
    static constexpr std::size_t kMostSpans = 2'000'000;

    bool wants(std::uint32_t rank) const { return rank % rank_step == 0; }

    void add(std::deque<Span>& list, const Span& span) {
        is_cut_short = is_cut_short || list.size() == kMostSpans;
        if (list.size() < kMostSpans) {
            list.push_back(span);
        }
    }

    /// One rank in so many.
    std::uint32_t rank_step = 1;
    bool wants_messages = false;
    bool is_cut_short = false;
    std::deque<Span> operations;
    std::deque<Span> messages;
};

}  // namespace hcasim::traces
