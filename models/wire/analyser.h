#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/base/counters.h"
#include "models/wire/headers.h"

namespace hcasim::wire {

/// The packets that one port sends to one QP. Ports are numbered by the caller.
struct Conversation {
    std::uint32_t source = 0;
    std::uint32_t destination = 0;
    std::uint32_t dest_qp = 0;

    auto operator<=>(const Conversation&) const = default;
};

struct ConversationCounts {
    std::uint64_t packets = 0;
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
    std::uint64_t retransmissions = 0;
    std::uint64_t gaps = 0;
    std::uint64_t acks = 0;
    std::uint64_t naks = 0;
    std::uint64_t rnr_naks = 0;
    std::uint64_t cnps = 0;
    std::uint64_t violations = 0;

    static constexpr auto fields() {
        using C = ConversationCounts;
        return std::to_array<Counter<C>>({
            {"packets", &C::packets, "All of them"},
            {"messages", &C::messages, "Requests whose last packet was seen, each once"},
            {"bytes", &C::bytes, "Payload, each PSN once"},
            {"retransmissions", &C::retransmissions, "Packets behind the newest PSN"},
            {"gaps", &C::gaps, "Jumps ahead in the PSNs of requests"},
            {"acks", &C::acks, "Positive acknowledgements, other than read and atomic responses"},
            {"naks", &C::naks, "NAKs"},
            {"rnr_naks", &C::rnr_naks, "RNR NAKs"},
            {"cnps", &C::cnps, "Congestion notifications"},
            {"violations", &C::violations, "Packets that break a rule of the transport"},
        });
    }
};

struct Violation {
    /// The packet's number, as the caller gave it.
    std::uint64_t packet = 0;
    Conversation conversation;
    std::string text;
};

/// A passive checker of the transport. It may join late and miss packets, so it reports only
/// violations that no loss or reordering could explain.
class Analyser {
public:
    static constexpr std::size_t kMostViolationsKept = 100;

    void observe(std::uint64_t number, Conversation conversation, const TransportHeader& header);
    /// Records a violation that only the caller can see, such as one in the padding.
    void report(std::uint64_t number, Conversation conversation, const TransportHeader& header,
                std::string_view rule);

    std::map<Conversation, ConversationCounts> conversations() const;
    ConversationCounts totals() const;
    /// The first kMostViolationsKept violations.
    const std::vector<Violation>& violations() const { return m_violations; }

private:
    /// The requests of a conversation, or its read and atomic responses.
    struct Sequence {
        std::optional<TransportHeader> newest;
        /// PSNs that gaps skipped, as ranges, so that they count when they do come.
        std::vector<std::pair<Psn, std::uint32_t>> skipped;
    };

    struct State {
        ConversationCounts counts;
        Sequence requests;
        Sequence responses;
        /// The last request packet, whatever its PSN.
        std::optional<TransportHeader> previous;
        /// The bytes of the current write that are still to come, as long as none of it was missed.
        std::optional<std::int64_t> write_remaining;
    };

    static std::string_view check_alone(const TransportHeader& header);
    static std::string_view check_order(const TransportHeader& header, State& state);
    static bool is_new(const TransportHeader& header, Sequence& sequence,
                       ConversationCounts& counts);
    static void count(const TransportHeader& header, State& state);

    std::map<Conversation, State> m_states;
    std::vector<Violation> m_violations;
};

}  // namespace hcasim::wire
