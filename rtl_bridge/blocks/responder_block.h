#pragma once

#include <deque>

#include "models/transport/responder_seat.h"
#include "rtl_bridge/blocks/responder_reference.h"
#include "rtl_bridge/harness/channel.h"

namespace hcasim::rtl {

/// One QP's slot in a responder block.
class ResponderSlot final : public transport::ResponderStandIn, Pinned {
public:
    ResponderSlot(Channel& channel, std::uint32_t qp);

    void open(const transport::Attributes& attributes, wire::Psn expected,
              std::uint32_t msn) override;
    void configure(const transport::Attributes& attributes) override;
    void shut_down() override;
    transport::ResponderActions on_request(const wire::TransportHeader& request,
                                           transport::ResponderResources& resources) override;
    void on_atomic_done(std::uint64_t original_value) override;
    transport::Response next_response(transport::ResponderResources& resources) override;

    transport::ResponderState state() const override { return m_state; }
    Time ready_at() const override { return m_channel.ready_at(); }

private:
    ResponderResult call(ResponderCommand command,
                         transport::ResponderResources* resources = nullptr);
    Bits answer(const Bits& ask, transport::ResponderResources* resources);
    void vet(const wire::TransportHeader& request, const ResponderResult& result);
    void expect_granted(transport::Access access, std::uint32_t rkey, std::uint64_t address,
                        std::uint32_t length) const;

    Channel& m_channel;
    std::uint32_t m_qp;
    std::uint16_t m_slot;
    transport::ResponderState m_state;
    /// The model that the block is compared with. Null unless in lockstep.
    std::unique_ptr<ResponderReference> m_reference;

    // What a block that replaces the model may touch: the memory range and the receive WQE that the
    // current command was granted, and the WQE that the QP holds. WQEs are given by their capacity.
    std::optional<ResponderAsk> m_granted;
    std::optional<std::uint32_t> m_offered;
    std::optional<std::uint32_t> m_held;
};

/// Puts an RTL block in the place of each QP's responder.
class ResponderBlock : Pinned {
public:
    explicit ResponderBlock(const Site& site);

    Channel& channel() { return m_channel; }
    transport::ResponderStandIn& add(std::uint32_t qp);

private:
    Channel m_channel;
    std::deque<ResponderSlot> m_slots;
};

}  // namespace hcasim::rtl
