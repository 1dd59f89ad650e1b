#pragma once

#include "models/base/callback.h"
#include "models/base/pinned.h"
#include "models/base/ring.h"
#include "models/transport/requester_seat.h"
#include "rtl_bridge/pins/requester_pins.h"

namespace hcasim::rtl {

class RequesterBlock;

/// One QP's slot in a requester block. It keeps a copy of the QP's WQEs, because a block in
/// lockstep may ask for one after the model has completed it.
class RequesterSlot final : public transport::RequesterStandIn, Pinned {
public:
    RequesterSlot(RequesterBlock& block, std::uint16_t number, std::uint32_t qp,
                  Callback<> on_timeout)
        : m_block(block), m_number(number), m_qp(qp), m_on_timeout(on_timeout) {}

    void open(const transport::Attributes& attributes, wire::Psn first_psn,
              std::uint32_t first_index) override;
    void configure(const transport::Attributes& attributes, bool draining) override;
    void flush() override;

    bool can_send(transport::SendQueue posted) override;
    transport::Transmission next_packet(transport::SendQueue posted) override;
    std::optional<transport::SendCompletion> next_completion(transport::SendQueue posted) override;
    transport::RequesterActions on_response(transport::SendQueue posted,
                                            const wire::TransportHeader& response) override;
    transport::RequesterActions on_timeout() override { return m_expired; }

    transport::RequesterState state() const override { return m_state.requester; }
    Time ready_at() const override;

    // RequesterBlock calls these.
    std::uint16_t number() const { return m_number; }
    std::uint32_t qp() const { return m_qp; }
    std::uint8_t timeout() const { return m_timeout; }
    transport::SendQueue queue() { return {m_requests.slots(), m_requests.tail()}; }
    /// The copy of the WQE with this index, or null if the slot does not have it.
    const transport::WorkRequest* find(std::uint32_t index) const;
    void expire(const transport::RequesterActions& actions, const RequesterResult::State& state);

private:
    RequesterResult call(const RequesterCommand& command);
    bool copy(transport::SendQueue posted);
    void post(transport::SendQueue posted);
    void expect_within(std::uint32_t index, std::uint32_t offset, std::uint32_t length) const;

    RequesterBlock& m_block;
    std::uint16_t m_number;
    std::uint32_t m_qp;
    Callback<> m_on_timeout;
    std::uint8_t m_timeout = 0;
    Ring<transport::WorkRequest> m_requests;
    std::uint32_t m_unreported = 0;
    RequesterResult::State m_state;
    transport::RequesterActions m_expired;
};

}  // namespace hcasim::rtl
