#include "traces/player/fast/long_writes.h"

#include <algorithm>

namespace hcasim::traces {
namespace {

constexpr std::uint32_t kBytesOfAMark = 256 << 10;

/// Within a server. It posts in parts, a little ahead of the link, and cuts what is not posted yet.
class NearWrites final : public LongWrites {
public:
    using LongWrites::LongWrites;

private:
    void take(const Endpoint::Post& request) override {
        m_waiting.push(request);
        feed();
    }

    void on_done(std::uint32_t bytes) override {
        m_done += bytes;
        feed();
        mark({static_cast<double>(m_done)});
    }

    void feed() {
        const std::uint64_t ahead =
            2 * (kBytesOfAMark + needs().links.scale_up().bytes_on_the_way());
        while (!m_waiting.empty() && m_handed - m_done < ahead) {
            Endpoint::Post part = m_waiting.front();
            const bool is_last = part.length <= kBytesOfAMark;
            if (is_last) {
                m_waiting.pop();
            } else {
                part.length = kBytesOfAMark;
                part.opcode = HCA_WR_WRITE;
                m_waiting.front().length -= part.length;
            }
            m_handed += part.length;
            hand_over(part, is_last);
        }
    }

    double cut(double wanted, bool for_real) override {
        // The WRITE that completes next must be the one that is cut.
        if (has_posted_an_end()) {
            return 0;
        }
        Endpoint::Post& request = m_waiting.front();
        const auto bytes =
            static_cast<std::uint32_t>(std::clamp<double>(wanted, 0, request.length - 1));
        if (for_real) {
            request.length -= bytes;
            needs().ledger.bytes_of_messages += bytes;
            needs().ledger.traffic.near_bytes += bytes;
        }
        return bytes;
    }

    Ring<Endpoint::Post> m_waiting;
    std::uint64_t m_handed = 0;
    std::uint64_t m_done = 0;
};

/// Through the adapters. It posts each WRITE whole and only watches it, so until a cut the packets
/// are exactly those of a full run. Its unit is the packet.
class FarWrites final : public LongWrites {
public:
    explicit FarWrites(const Needs& own)
        : LongWrites(own),
          m_qps(own.links.qps_of(own.connection)),
          m_timer(own.links.calendar(), Callback<>::to<&FarWrites::sample>(this)) {}

private:
    static constexpr Time kShortestInterval = Time::us(5);
    /// Beyond this it stops watching, so that a run that has stalled can end.
    static constexpr Time kLongestInterval = Time::ms(100);
    /// Packets on their way that grow by a hundredth of the pace are filling a queue, so they count
    /// for more than a collective's lead.
    static constexpr double kWeightOfQueueing = 4;

    void take(const Endpoint::Post& request) override {
        if (is_idle()) {
            m_interval = kShortestInterval;
            m_received = needs().ledger.hardware().flight_of(m_qps).received;
            m_timer.set(needs().links.calendar().now() + m_interval);
        }
        hand_over(request, true);
    }

    void on_done(std::uint32_t /*bytes*/) override {
        if (is_idle()) {
            m_timer.cancel();
        }
    }

    void sample() {
        const Flight flight = needs().ledger.hardware().flight_of(m_qps);
        const std::uint32_t packets = (flight.received - m_received) % Flight::kPsns;
        m_received = flight.received;
        m_done += packets;
        if (packets > 0) {
            mark({.done = static_cast<double>(m_done),
                  .lead = kWeightOfQueueing * flight.on_their_way,
                  .unanswered = static_cast<double>(flight.unacknowledged),
                  .allowed = static_cast<double>(flight.allowed.bits_per_second())});
        }
        const std::uint64_t bytes = std::uint64_t{packets} * needs().mtu;
        if (bytes < kBytesOfAMark / 2) {
            m_interval = m_interval * 2;
        } else if (bytes > std::uint64_t{2} * kBytesOfAMark) {
            m_interval = std::max(m_interval / 2, kShortestInterval);
        }
        if (m_interval <= kLongestInterval) {
            m_timer.set(needs().links.calendar().now() + m_interval);
        }
    }

    double cut(double wanted, bool for_real) override {
        Ledger& ledger = needs().ledger;
        const auto packets = static_cast<std::uint32_t>(
            std::clamp<double>(wanted, 0, ledger.hardware().flight_of(m_qps).spare));
        if (for_real && packets > 0) {
            ledger.hardware().shorten(m_qps, packets);
            const std::uint64_t bytes = std::uint64_t{packets} * needs().mtu;
            ledger.bytes_of_messages += bytes;
            ledger.traffic.add({.far_bytes = bytes, .packets = packets});
        }
        return packets;
    }

    QpPair m_qps;
    Timer m_timer;
    Time m_interval;
    std::uint32_t m_received = 0;
    std::uint64_t m_done = 0;
};

}  // namespace

void LongWrites::post(const Endpoint::Post& request) {
    if (is_idle()) {
        m_track = m_needs.stretches.add(*this);
    }
    take(request);
}

void LongWrites::hand_over(Endpoint::Post part, bool is_last) {
    m_posted.push({part.length, is_last ? std::optional(part.id) : std::nullopt});
    m_ends_posted += is_last ? 1 : 0;
    part.id = m_needs.id;
    m_needs.links.post(m_needs.connection, part);
}

std::optional<std::uint64_t> LongWrites::on_completion() {
    const Part part = m_posted.take();
    m_ends_posted -= part.ends ? 1 : 0;
    on_done(part.bytes);
    if (is_idle()) {
        m_needs.stretches.remove(m_track);
    } else if (part.ends) {
        m_needs.stretches.disturb();
    }
    return part.ends;
}

std::unique_ptr<LongWrites> make_long_writes(const LongWrites::Needs& needs) {
    if (needs.links.is_near(needs.connection.peer)) {
        return std::make_unique<NearWrites>(needs);
    }
    return std::make_unique<FarWrites>(needs);
}

}  // namespace hcasim::traces
