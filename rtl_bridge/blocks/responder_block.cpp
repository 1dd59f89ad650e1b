#include "rtl_bridge/blocks/responder_block.h"

#include "rtl_bridge/blocks/transport_features.h"

namespace hcasim::rtl {

ResponderBlock::ResponderBlock(const Site& site)
    : m_channel(site.name().c_str(), site,
                Contract::of<ResponderCommand, ResponderResult, ResponderAsk, ResponderAnswer>()) {}

transport::ResponderStandIn& ResponderBlock::add(std::uint32_t qp) {
    return m_slots.emplace_back(m_channel, qp);
}

ResponderSlot::ResponderSlot(Channel& channel, std::uint32_t qp)
    : m_channel(channel),
      m_qp(qp),
      m_slot(channel.take_slot()),
      m_reference(channel.lockstep() ? std::make_unique<ResponderReference>() : nullptr) {
    open({}, {}, 0);
}

void ResponderSlot::open(const transport::Attributes& attributes, wire::Psn expected,
                         std::uint32_t msn) {
    require_service(m_channel, attributes);
    m_held.reset();
    call({.op = ResponderCommand::Op::open,
          .attributes = attributes,
          .first_psn = expected,
          .first_msn = msn & wire::kMsnMask});
}

void ResponderSlot::configure(const transport::Attributes& attributes) {
    require_service(m_channel, attributes);
    call({.op = ResponderCommand::Op::configure, .attributes = attributes});
}

void ResponderSlot::shut_down() {
    m_held.reset();
    call({.op = ResponderCommand::Op::shut_down});
}

transport::ResponderActions ResponderSlot::on_request(const wire::TransportHeader& request,
                                                      transport::ResponderResources& resources) {
    require_operation(m_channel, wire::info(request.opcode).kind);
    const ResponderResult result =
        call({.op = ResponderCommand::Op::request, .packet = request}, &resources);
    m_channel.expect(result.actions.has_value(), "gives no actions for a request");
    if (!m_channel.lockstep()) {
        vet(request, result);
        if (result.claims_receive) {
            resources.claim_receive();
        }
    }
    return result.actions.value_or(transport::ResponderActions{});
}

void ResponderSlot::on_atomic_done(std::uint64_t original_value) {
    call({.op = ResponderCommand::Op::atomic_done, .original_value = original_value});
}

transport::Response ResponderSlot::next_response(transport::ResponderResources& resources) {
    const ResponderResult result =
        call({.op = ResponderCommand::Op::respond, .unclaimed = resources.unclaimed_receives()},
             &resources);
    const transport::Response response = result.response.value_or(transport::Response{});
    const wire::OpcodeInfo& info = wire::info(response.header.opcode);
    m_channel.expect(info.is_response(), "gives no response, though it said that it could");
    m_channel.expect(response.header.payload_length <= (info.has_payload() ? kLargestMtu : 0),
                     "gives a response more payload than it can carry");
    if (!m_channel.lockstep()) {
        expect_granted(transport::kRemoteRead, response.rkey, response.address,
                       response.header.payload_length);
    }
    return response;
}

ResponderResult ResponderSlot::call(ResponderCommand command,
                                    transport::ResponderResources* resources) {
    command.slot = m_slot;
    Exchange& exchange = m_channel.begin(command);
    exchange.qp = m_qp;
    if (command.op == ResponderCommand::Op::request) {
        exchange.packet = command.packet;
    }
    if (!m_channel.lockstep()) {
        m_granted.reset();
        m_offered.reset();
        exchange.answer = [this, resources](const Bits& ask) {
            return answer(ask, resources);
        };
    }
    const ResponderResult result = m_channel.decide(exchange, [&] {
        ResponderResult model = m_reference->apply(command, resources, exchange.expected.asks);
        if (model.response) {
            exchange.packet = model.response->header;
        }
        return model;
    });
    m_state = result.state;
    return result;
}

Bits ResponderSlot::answer(const Bits& ask, transport::ResponderResources* resources) {
    if (resources == nullptr) {
        throw BlockFault("asks during a command that allows no asks");
    }
    const auto question = Codec::unpack<ResponderAsk>(ask);
    const ResponderAnswer reply = question.put_to(*resources);
    if (question.kind == ResponderAsk::Kind::key && reply.permitted) {
        m_granted = question;
    }
    if (reply.offer.state == transport::ReceiveOffer::State::ready) {
        m_offered = reply.offer.error == transport::Status::success ? reply.offer.capacity : 0;
    }
    return Codec::pack(reply).bits;
}

/// The adapter trusts its responder, and would follow a faulty one outside its buffers.
void ResponderSlot::vet(const wire::TransportHeader& request, const ResponderResult& result) {
    if (result.claims_receive) {
        m_channel.expect(m_offered && !m_held, "claims a receive WQE that it was not offered");
        m_held = m_offered;
    }
    const transport::ResponderActions actions =
        result.actions.value_or(transport::ResponderActions{});
    if (actions.place && actions.place->in_receive) {
        const std::uint64_t offset = actions.place->address;
        m_channel.expect(m_held && offset <= *m_held && request.payload_length <= *m_held - offset,
                         "places a payload outside its receive WQE");
    } else if (actions.place) {
        expect_granted(transport::kRemoteWrite, actions.place->rkey, actions.place->address,
                       request.payload_length);
    }
    if (actions.execute_atomic) {
        expect_granted(transport::kRemoteAtomic, request.rkey, request.address, wire::kAtomicBytes);
    }
    if (actions.complete) {
        m_channel.expect(m_held.has_value(), "completes a receive WQE that it does not hold");
        m_held.reset();
    }
}

void ResponderSlot::expect_granted(transport::Access access, std::uint32_t rkey,
                                   std::uint64_t address, std::uint32_t length) const {
    const bool granted = m_granted && m_granted->access == access && m_granted->rkey == rkey &&
                         length <= m_granted->length &&
                         address - m_granted->address <= m_granted->length - length;
    m_channel.expect(length == 0 || granted, "touches memory that no key was checked for");
}

}  // namespace hcasim::rtl
