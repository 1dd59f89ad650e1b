#pragma once

#include "host_if/driver/bypass.h"
#include "testbenches/fast/courier.h"

namespace hcasim::bench {

class Conversation;

/// What a conversation asks of the flow tier.
class Tier {
public:
    /// Whether a post is to go as a flow. If so, the conversation and its peer have theirs.
    virtual bool admits(Conversation& conversation, bool is_long) = 0;
    virtual fabric::FlowNetwork& network() = 0;
    virtual Courier& courier() = 0;

protected:
    ~Tier() = default;
};

/// One end of a connection under --fast. It sends each message as a flow or leaves it to the
/// adapter, as the tier decides.
class Conversation final : public host::Bypass, public fabric::FlowOwner, Pinned {
public:
    Conversation(Tier& tier, host::QueuePair& qp, const fabric::FlowId& id);

    void join(Conversation& peer) { m_peer = &peer; }
    Conversation& peer() const { return *m_peer; }
    const fabric::FlowId& id() const { return m_id; }
    std::uint32_t number() const { return m_end.qp; }

    /// Gives the adapter all that has not arrived, since packets would not see it in a queue.
    void hand_over();

    /// Null until the tier first needs it.
    fabric::Flow* flow = nullptr;
    /// The longest message that the adapter has had since the tier last cleared this.
    std::uint32_t longest_sent_as_packets = 0;
    /// The packets of all that the adapter has been given. It wraps, as PSNs do.
    std::uint32_t packets_given = 0;
    /// Whether a message has gone as a flow since the tier last cleared this.
    bool has_flowed = false;

private:
    bool take_sends(std::span<const host::SendRequest> requests) override;
    bool take_receive(std::uint64_t id) override;
    std::uint32_t sends_held() const override { return m_end.sends_held; }
    void on_first_byte(double time) override;
    void on_last_byte(double time) override;

    void leave_to_adapter(const host::SendRequest& request, std::uint32_t length);
    void claim_receive();
    void deliver(Courier::Message& message, double time);

    Tier& m_tier;
    fabric::FlowId m_id;
    Courier::End m_end;
    Conversation* m_peer = nullptr;
    /// The messages that have been given to the flow, and the next of those to begin.
    Ring<Courier::Message*> m_messages;
    std::uint32_t m_next_to_begin = 0;
    /// The bytes of the flow's earlier messages.
    double m_flowed = 0;
    /// The receives that no message has claimed: those that software has posted, and those that the
    /// adapter has.
    std::uint32_t m_receives = 0;
    std::uint32_t m_adapters_receives = 0;
    /// The adapter's last WQE was unsignalled, so its send queue waits for a CQE to free it.
    bool m_owes_completion = false;
};

}  // namespace hcasim::bench
