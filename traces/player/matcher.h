#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// Tags with this bit belong to collectives, and no wildcard matches them.
constexpr std::uint32_t kCollectiveTag = 1U << 31;

/// What a message is matched by.
struct Envelope {
    std::uint32_t source = 0;
    std::uint32_t tag = 0;

    auto operator<=>(const Envelope&) const = default;
};

/// Pairs receives with messages as MPI does: each takes the oldest of the other kind that fits.
class Matcher {
public:
    /// Gives the message that was waiting for this receive, or keeps the receive.
    /// The source and the tag may each be kAny.
    std::optional<std::uint32_t> post(Envelope wanted, std::uint32_t receive);
    /// Gives the receive that was waiting for this message, or keeps the message.
    std::optional<std::uint32_t> arrive(Envelope envelope, std::uint32_t message);

    /// Wildcards may take no more than so many messages with this envelope.
    void limit_wildcards(Envelope envelope, std::uint64_t most) {
        m_wildcard_limits[envelope] = most;
    }

    std::size_t unmatched_messages() const { return m_messages.size(); }

private:
    /// An envelope, and a sequence number that gives the order of arrival.
    using Key = std::pair<Envelope, std::uint64_t>;
    using Waiting = std::map<Key, std::uint32_t>;

    static Waiting::iterator oldest(Waiting& waiting, Envelope envelope);
    Waiting::iterator oldest_message_for(Envelope wanted);

    bool open_to_wildcards(Envelope envelope) const;
    void count_match(Envelope wanted, Envelope envelope);
    void offer_to_wildcards(const Key& message);
    void withdraw_from_wildcards(const Key& message);

    std::map<Envelope, std::uint64_t> m_wildcard_limits;
    Waiting m_receives;
    Waiting m_messages;
    /// Each waiting message, under the three wildcard patterns that fit it. It is kept only from
    /// the first wildcard receive on.
    std::map<Key, Envelope> m_offers;
    bool m_has_wildcards = false;
    std::uint64_t m_clock = 0;
};

}  // namespace hcasim::traces
