#include "rtl_bridge/blocks/requester_slot.h"

#include "rtl_bridge/blocks/requester_block.h"
#include "rtl_bridge/blocks/transport_features.h"

namespace hcasim::rtl {
namespace {

Feature feature_for(transport::Operation operation) {
    if (transport::returns_data(operation)) {
        return transport::is_atomic(operation) ? Feature::atomic : Feature::read;
    }
    return transport::is_write(operation) ? Feature::write : Feature::send;
}

}  // namespace

void RequesterSlot::open(const transport::Attributes& attributes, wire::Psn first_psn,
                         std::uint32_t first_index) {
    require_service(m_block.channel(), attributes);
    if (!m_requests.empty()) {
        m_block.channel().drain();
    }
    m_requests.restart_at(first_index);
    m_unreported = first_index;
    m_timeout = attributes.timeout;
    call({.op = RequesterCommand::Op::open,
          .attributes = attributes,
          .first_psn = first_psn,
          .first_index = first_index});
}

void RequesterSlot::configure(const transport::Attributes& attributes, bool draining) {
    require_service(m_block.channel(), attributes);
    m_timeout = attributes.timeout;
    call({.op = RequesterCommand::Op::configure, .attributes = attributes, .draining = draining});
}

void RequesterSlot::flush() {
    call({.op = RequesterCommand::Op::flush});
}

bool RequesterSlot::can_send(transport::SendQueue posted) {
    post(posted);
    return m_state.can_send;
}

transport::Transmission RequesterSlot::next_packet(transport::SendQueue posted) {
    copy(posted);
    const RequesterResult result = call({.op = RequesterCommand::Op::transmit});
    const transport::Transmission packet = result.packet.value_or(transport::Transmission{});
    const wire::OpcodeInfo& info = wire::info(packet.header.opcode);
    m_block.channel().expect(
        result.packet && info.service == wire::Service::rc && !info.is_response(),
        "gives no request packet, though it said that it could");
    m_block.channel().expect(packet.header.payload_length <= (info.has_payload() ? kLargestMtu : 0),
                             "gives a request more payload than it can carry");
    expect_within(packet.request, packet.offset, packet.header.payload_length);
    return packet;
}

std::optional<transport::SendCompletion> RequesterSlot::next_completion(
    transport::SendQueue posted) {
    post(posted);
    if (!m_state.can_complete) {
        return std::nullopt;
    }
    const RequesterResult result = call({.op = RequesterCommand::Op::complete});
    m_block.channel().expect(result.completion && result.completion->request == m_unreported &&
                                 m_unreported != m_requests.tail(),
                             "does not complete its oldest WQE, though it said that it could");
    ++m_unreported;
    if (m_unreported - m_requests.head() >
        (m_block.channel().lockstep() ? Channel::kMostPending : 0)) {
        m_requests.pop();
    }
    return result.completion;
}

transport::RequesterActions RequesterSlot::on_response(transport::SendQueue posted,
                                                       const wire::TransportHeader& response) {
    copy(posted);
    const RequesterResult result = call({.op = RequesterCommand::Op::response, .packet = response});
    m_block.channel().expect(result.actions.has_value(), "gives no actions for a response");
    const transport::RequesterActions actions =
        result.actions.value_or(transport::RequesterActions{});
    if (const auto& scatter = actions.scatter) {
        const bool is_atomic = response.opcode == wire::Opcode::atomic_acknowledge;
        m_block.channel().expect(
            scatter->length == (is_atomic ? wire::kAtomicBytes : response.payload_length),
            "scatters other than what the response carries");
        expect_within(scatter->request, scatter->offset, scatter->length);
    }
    return actions;
}

Time RequesterSlot::ready_at() const {
    return m_block.channel().ready_at();
}

const transport::WorkRequest* RequesterSlot::find(std::uint32_t index) const {
    return index - m_requests.head() < m_requests.size() ? &m_requests.at(index) : nullptr;
}

void RequesterSlot::expire(const transport::RequesterActions& actions,
                           const RequesterResult::State& state) {
    m_expired = actions;
    m_state = state;
    m_on_timeout();
}

RequesterResult RequesterSlot::call(const RequesterCommand& command) {
    const RequesterResult result = m_block.call(*this, command);
    m_state = result.state.value_or(m_state);
    return result;
}

/// Returns true if there was anything new.
bool RequesterSlot::copy(transport::SendQueue posted) {
    const std::uint32_t first = m_requests.tail();
    for (std::uint32_t index = first; index != posted.tail; ++index) {
        m_block.channel().require(feature_for(posted[index].operation));
        m_block.export_wqe(m_number, index, posted[index]);
        m_requests.push(posted[index]);
    }
    return first != posted.tail;
}

void RequesterSlot::post(transport::SendQueue posted) {
    if (copy(posted)) {
        call({.op = RequesterCommand::Op::post});
    }
}

/// The adapter trusts its requester, and would follow a faulty one outside its buffers.
void RequesterSlot::expect_within(std::uint32_t index, std::uint32_t offset,
                                  std::uint32_t length) const {
    const bool is_open = index - m_unreported < m_requests.tail() - m_unreported;
    m_block.channel().expect(is_open && m_requests.at(index).error == transport::Status::success &&
                                 std::uint64_t{offset} + length <= m_requests.at(index).length,
                             "reaches outside the buffers of its WQEs");
}

}  // namespace hcasim::rtl
