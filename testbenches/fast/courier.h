#pragma once

#include "host_if/driver/bypass.h"
#include "testbenches/fast/probe.h"
#include "testbenches/results/cluster_counters.h"

namespace hcasim::bench {

/// Does for the messages that go as flows what the adapters would have done at their ends, each
/// at its time: writes to memory, completions, and counting.
class Courier : Pinned {
public:
    /// Only a message this long is worth a flow. Shorter ones go so while such a one is on its way.
    static constexpr std::uint32_t kLongBytes = 64 << 10;
    /// One this short is a protocol's own. Its bytes matter, and its share of a link does not.
    static constexpr std::uint32_t kTinyBytes = 64;

    /// One QP.
    struct End {
        const host::Machine& machine() const { return queues.sends->machine(); }

        host::Bypass::Queues queues;
        std::uint32_t host = 0;
        std::uint32_t qp = 0;
        std::uint32_t sends_held = 0;
        std::uint64_t receive_id = host::Bypass::kNoBuffer;
        /// Nothing that it sends later may arrive, or be acknowledged, before these.
        Time last_arrival;
        Time last_acknowledgement;
    };

    struct Message {
        bool is_write() const {
            return request.opcode == HCA_WR_WRITE || request.opcode == HCA_WR_WRITE_WITH_IMMEDIATE;
        }

        /// Without its list, which has become the next three.
        host::SendRequest request;
        std::uint64_t address = 0;
        std::uint32_t length = 0;
        std::uint32_t key = 0;
        End* sender = nullptr;
        End* receiver = nullptr;
        /// It is tiny, and arrives with the message that it was posted with.
        bool follows = false;
        /// The bytes that the receiver has been told of.
        std::uint32_t announced = 0;
        std::uint32_t uses = 0;
        std::array<std::byte, kTinyBytes> data{};
    };

    Courier(Calendar& calendar, const AdapterProbe& probe, const hca::Parameters& adapter);

    Message& accept(const host::SendRequest& request, End& sender, End& receiver);
    /// Its first byte has left its source at `time`, or its last has passed all queues.
    void begin(Message& message, double time, const fabric::Flow& flow);
    void deliver(Message& message, double time, const fabric::Flow& flow, const fabric::Flow& back);
    /// Posts it as packets, less `sent` bytes that have gone already.
    void give_to_adapter(Message& message, std::uint32_t sent, const fabric::Flow& flow);

    std::uint32_t mtu() const { return m_adapter.link.mtu; }
    std::uint32_t packets_of(std::uint32_t bytes) const {
        return static_cast<std::uint32_t>(std::max<std::uint64_t>(divide_up(bytes, mtu()), 1));
    }

    bool has_long_messages() const { return m_long_messages > 0; }
    Time last_due() const { return m_last_due; }
    const ClusterCounters& counters() const { return m_counters; }
    /// The packets and bytes of the messages that are not tiny.
    std::uint64_t packets() const { return m_packets; }
    std::uint64_t bytes() const { return m_bytes; }

private:
    Time schedule(Message& message, const Event& event, double time, Time earliest);
    void release(Message& message);
    void count(std::uint32_t bytes, const fabric::Flow& flow);
    void on_begun(Message* message);
    void on_landed(Message* message);
    void on_received(Message* message);
    void on_acknowledged(Message* message);

    Calendar& m_calendar;
    AdapterProbe m_probe;
    const hca::Parameters& m_adapter;
    // In the order in which they run at one instant.
    Event m_begun;
    Event m_landed;
    Event m_received;
    Event m_acknowledged;
    std::deque<Message> m_messages;
    std::vector<Message*> m_spare;
    std::uint64_t m_long_messages = 0;
    Time m_last_due;
    ClusterCounters m_counters;
    std::uint64_t m_packets = 0;
    std::uint64_t m_bytes = 0;
};

}  // namespace hcasim::bench
