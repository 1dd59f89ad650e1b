#include "rtl_bridge/blocks/responder_reference.h"

namespace hcasim::rtl {
namespace {

/// Passes the model's questions on, and notes each as a block must ask it.
class Recorder final : public transport::ResponderResources {
public:
    Recorder(ResponderResources* resources, std::vector<Question>& asks)
        : m_resources(resources), m_asks(asks) {}

    bool claimed() const { return m_claimed; }

    transport::ReceiveOffer next_receive() const override {
        return ask({ResponderAsk::Kind::receive}).offer;
    }

    void claim_receive() override {
        m_claimed = true;
        m_resources->claim_receive();
    }

    std::optional<std::uint32_t> unclaimed_receives() const override {
        return m_resources->unclaimed_receives();
    }

    bool can_hold() const override { return false; }

    bool permits(transport::Access access, std::uint32_t rkey, std::uint64_t address,
                 std::uint32_t length) const override {
        return ask({ResponderAsk::Kind::key, access, rkey, address, length}).permitted;
    }

    bool invalidate(std::uint32_t rkey) override {
        return ask({.kind = ResponderAsk::Kind::invalidate, .rkey = rkey}).permitted;
    }

private:
    ResponderAnswer ask(const ResponderAsk& question) const {
        const ResponderAnswer answer = question.put_to(*m_resources);
        m_asks.push_back({Codec::pack(question), Codec::pack(answer).bits});
        return answer;
    }

    ResponderResources* m_resources;
    std::vector<Question>& m_asks;
    bool m_claimed = false;
};

}  // namespace

ResponderResult ResponderReference::apply(const ResponderCommand& command,
                                          transport::ResponderResources* resources,
                                          std::vector<Question>& asks) {
    using Op = ResponderCommand::Op;
    Recorder recorder(resources, asks);
    ResponderResult result;
    switch (command.op) {
    case Op::open:
        m_model = {command.attributes, command.first_psn, command.first_msn};
        break;
    case Op::configure:
        m_model.configure(command.attributes);
        break;
    case Op::request:
        result.actions = m_model.on_request(command.packet, recorder);
        break;
    case Op::atomic_done:
        m_model.on_atomic_done(command.original_value);
        break;
    case Op::respond:
        result.response = m_model.next_response(recorder);
        break;
    case Op::shut_down:
        m_model.shut_down();
        break;
    }
    result.claims_receive = recorder.claimed();
    result.state = m_model.state();
    return result;
}

}  // namespace hcasim::rtl
